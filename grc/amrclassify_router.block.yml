id: amrclassify_router
label: Modulation Router
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: routes
    label: Label per Output
    dtype: raw
    default: "['AM-DSB', 'FM', 'FSK2']"
-   id: center
    label: Shift to 0 Hz
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part
-   id: fill
    label: Idle Outputs
    dtype: enum
    default: 'True'
    options: ['True', 'False']
    option_labels: [Zeros, Nothing]
    hide: part
-   id: look_back
    label: Look-back (samples)
    category: Advanced
    dtype: int
    default: '262144'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
    multiplicity: ${ max(len(routes), 1) if isinstance(routes, (list, tuple)) else 1 }

asserts:
- ${ isinstance(routes, (list, tuple)) and len(routes) > 0 }
- ${ all(route and all(isinstance(label, str) for label in route) for route in routes) }
- ${ 0 <= look_back <= 2**26 }

templates:
    imports: from gnuradio import amrclassify
    make: amrclassify.router(routes=${routes}, look_back=${look_back}, center=${center}, fill=${fill})

documentation: |-
    Sends the strongest signal to the output for its label, so that the right demodulator gets it.

    Input:
        The output of a Modulation Classifier, at the same sample rate.

    Output:
        One for each entry of the list. The stream comes out late by the look-back, so that a signal arrives from its start although it was named later. The tags "modulation" and "modulation_result" mark that start.

    Parameters:
        Label per Output: such as ['FM', ['FSK2', 'FSK4'], '*']. An inner list shares an output, and '*' takes every other signal.
        Shift to 0 Hz: centres each signal, as demodulators expect.
        Idle Outputs: Zeros keeps all outputs in step, as an Add block or an Audio Sink needs. Nothing suits files and decoders.
        Look-back: less gives less delay, and may cut off the start of a signal.

file_format: 1
