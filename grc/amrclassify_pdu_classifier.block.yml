id: amrclassify_pdu_classifier
label: Burst Classifier
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: sample_rate
    label: Sample Rate
    dtype: real
    default: samp_rate
-   id: model
    label: Model
    dtype: enum
    default: default
    options: [default, conv-field, kgnn-field, ahfn-field, conv-rml, kgnn-rml, ahfn-rml, cumulant, file]
    option_labels: [Default, conv-field, kgnn-field, ahfn-field, conv-rml, kgnn-rml, ahfn-rml, cumulant, From a file]
-   id: model_file
    label: Model File
    dtype: file_open
    default: ''
    hide: ${ 'none' if model == 'file' else 'all' }
-   id: labels
    label: Candidate Labels
    category: Advanced
    dtype: string
    default: ''
    hide: ${ 'none' if labels else 'part' }
-   id: threshold
    label: Unknown Below
    category: Advanced
    dtype: raw
    default: None
    hide: ${ 'part' if threshold is None else 'none' }
-   id: backlog
    label: Backlog (samples)
    category: Advanced
    dtype: int
    default: 2**26
    hide: part
-   id: device
    label: Device
    category: Advanced
    dtype: enum
    default: auto
    options: [auto, cpu, cuda]
    option_labels: [Automatic, CPU, CUDA]
    hide: part

inputs:
-   domain: message
    id: pdus

outputs:
-   domain: message
    id: pdus
    optional: true

asserts:
- ${ sample_rate >= 0 }
- ${ threshold is None or 0 <= threshold <= 1 }
- ${ backlog > 0 }
- ${ model != 'file' or model_file != '' }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.pdu_classifier(
            model=${ model_file if model == 'file' else repr(str(model)) },
            sample_rate=${sample_rate},
            device='${device}',
            labels=${labels},
            threshold=${threshold},
            backlog=${backlog})
    callbacks:
    - set_sample_rate(${sample_rate})
    - set_labels(${labels})
    - set_threshold(${threshold})

documentation: |-
    Names the modulation of each burst. Put it behind Tags To PDU, and raise that block's Max PDU Size so that a whole burst fits.

    Input:
        pdus: PDUs of complex samples, or of a receiver's audio as floats. Their center_frequency or rx_freq gives Results a frequency.

    Output:
        pdus: the same PDUs, with label, confidence and the rest of the strongest signal's Result added to the metadata. Other blocks' measurements there keep their values, and "modulation_result" holds the Result whole.

    Parameters:
        Sample Rate: for PDUs whose metadata has no sample_rate. 0 takes their rx_rate.
        Model: as in the Modulation Classifier.
        Candidate Labels: those that can occur, such as FM, AM-DSB, FSK2. Leave it empty for all.
        Unknown Below: the confidence, from 0 to 1, under which the label is "unknown". None takes the default.
        Backlog: while about this many samples are waiting, PDUs pass unclassified, so that memory cannot run out.
        Device: Automatic takes a GPU if there is one.

file_format: 1
