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
# Companion gives a saved flowgraph the default of any parameter that it lacks. So the compact form is a value of
# `format`, which older flowgraphs have saved, and they go on logging everything.
-   id: format
    label: Format
    dtype: enum
    default: compact
    options: [compact, auto, jsonl, csv, sigmf]
    option_labels: ['Compact, by extension', 'Full, by extension', Full JSON Lines, Full CSV, SigMF annotations]
-   id: final_only
    label: Results
    dtype: enum
    default: 'True'
    options: ['True', 'False']
    option_labels: [Final only, All]
    hide: ${ 'part' if format == 'compact' else 'all' }
-   id: probabilities
    label: Probabilities
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: [Leave out, Keep]
    hide: ${ 'part' if format == 'compact' else 'all' }
-   id: rotate
    label: Rotate
    dtype: enum
    default: never
    options: [never, day, size]
    option_labels: [Never, Each day, By size]
    hide: ${ 'part' if rotate == 'never' else 'none' }
-   id: megabytes
    label: Size (MB)
    dtype: real
    default: '100'
    hide: ${ 'none' if rotate == 'size' else 'all' }

inputs:
-   domain: message
    id: result

asserts:
- ${ path != '' }
- ${ megabytes >= 0.001 }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.result_sink(
            path=${path},
        % if format == 'compact':
            final_only=${final_only},
            probabilities=${probabilities},
        % else:
            format='${format}',
        % endif
        % if rotate == 'day':
            rotate='day',
        % elif rotate == 'size':
            rotate=1e6 * (${megabytes}),
        % endif
            existing='${existing}')

documentation: |-
    Logs Results to a file. What was logged survives if the program is killed. `amrclassify survey` sums up a log, with the help of the file FILE.watched beside it.

    Input:
        result: the Results of a Modulation Classifier, or the PDUs of a Burst Classifier.

    Parameters:
        File: .jsonl and .csv get a line per Result. .sigmf-meta gets an annotation per signal when the flowgraph stops, and is made for cf32 samples if it is missing.
        If It Exists: a file that is not such a log is always refused. In SigMF metadata, only this module's own annotations are ever replaced, and only by Overwrite.
        Format: Compact logs one line per signal, without the probabilities; Results and Probabilities bring either back. Full logs every Result. With SigMF annotations, File may be a .cf32 recording, which gets metadata beside it.
        Rotate: sets the log aside under a name with the time, at midnight UTC or at Size. Nothing is deleted.

file_format: 1
