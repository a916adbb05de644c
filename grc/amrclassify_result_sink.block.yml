id: amrclassify_result_sink
label: Result Sink
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: path
    label: File
    dtype: file_save
    default: results.jsonl
-   id: existing
    label: If It Exists
    dtype: enum
    default: append
    options: [append, overwrite, refuse]
    option_labels: [Append, Overwrite, Refuse]
-   id: format
    label: Format
    category: Advanced
    dtype: enum
    default: auto
    options: [auto, jsonl, csv, sigmf]
    option_labels: [By extension, JSON Lines, CSV, SigMF annotations]
    hide: ${ 'part' if format == 'auto' else 'none' }

inputs:
-   domain: message
    id: result

asserts:
- ${ path != '' }

templates:
    imports: from gnuradio import amrclassify
    make: amrclassify.result_sink(path=${path}, format='${format}', existing='${existing}')

documentation: |-
    Logs Results to a file. What was logged survives if the program is killed.

    Input:
        result: the Results of a Modulation Classifier, or the PDUs of a Burst Classifier.

    Parameters:
        File: .jsonl and .csv get a line per Result. .sigmf-meta gets an annotation per signal when the flowgraph stops, and is made for cf32 samples if it is missing.
        If It Exists: a file that is not such a log is always refused. In SigMF metadata, only this module's own annotations are ever replaced, and only by Overwrite.
        Format: for a file with another extension. With SigMF annotations, File may be a .cf32 recording, which gets metadata beside it.

file_format: 1
