id: amrclassify_signal_sink
label: Signal Sink
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: folder
    label: Folder
    dtype: string
    default: signals
-   id: format
    label: Format
    dtype: enum
    default: sigmf
    options: [sigmf, wav, rtl_433, urh, inspectrum]
    option_labels: [SigMF, Demodulated WAV, rtl_433, URH, inspectrum]

inputs:
-   domain: message
    id: pdus

asserts:
- ${ folder != '' }

templates:
    imports: from gnuradio import amrclassify
    make: amrclassify.signal_sink(folder=${folder}, format='${format}')

documentation: |-
    Writes each signal to a file of its own, which appears whole when the signal ends or the flowgraph stops. No file is ever replaced.

    Input:
        pdus: those of a Modulation Router.

    Parameters:
        Folder: is made if need be.
        Format: Demodulated WAV is for AM, FM, SSB and FSK, and writes other signals as SigMF. For rtl_433, set the router's output rate to 250000.

file_format: 1
