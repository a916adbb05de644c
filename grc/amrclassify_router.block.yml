id: amrclassify_router
label: Modulation Router
category: '[AMR Classify]'
flags: [python]

parameters:
-   id: routes
    label: Route per Output
    dtype: raw
    default: "['AM-DSB', 'FM', 'FSK2']"
-   id: output_rate
    label: Output Rate
    dtype: real
    default: '0'
-   id: center
    label: Shift to 0 Hz
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: ${ 'all' if output_rate else 'part' }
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
-   id: sample_rate
    label: Sample Rate
    category: Advanced
    dtype: real
    default: '0'
    hide: ${ 'none' if sample_rate else 'part' }

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex
    multiplicity: ${ max(len(routes), 1) if isinstance(routes, (list, tuple)) else 1 }
-   domain: message
    id: pdus
    optional: true

asserts:
- ${ isinstance(routes, (list, tuple)) and len(routes) > 0 }
- ${ all(route and all(isinstance(label, str) for label in route) for route in routes) }
- ${ 0 <= look_back <= 2**26 }
- ${ sample_rate >= 0 and output_rate >= 0 }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.router(routes=${routes}, look_back=${look_back}, center=${center}, fill=${fill},
            sample_rate=${sample_rate}, output_rate=${output_rate})

documentation: |-
    Hands every signal to its decoder. An output takes a signal that matches its route, and keeps it to its end.

    Input:
        The output of a Modulation Classifier, at the same sample rate.

    Output:
        One for each route. The stream comes out late by the look-back, so that a signal arrives from its start although it was named later. The tags "modulation" and "modulation_result" mark that start. With an output rate, "modulation_start" and "modulation_end" mark its first and last samples.
        pdus: every signal that matches a route, in numbered fragments with its Result, for a Signal Sink.

    Parameters:
        Route per Output: such as ['FM', 'FM', ['FSK2', 'FSK4'], '*']. Each name is a label, a family or a system. A repeated route gives parallel receivers, an inner list shares an output, and '*' takes every other signal. A dict adds ranges: {'match': 'FSK', 'frequency': (466e6, 467e6), 'bandwidth': (None, 20e3), 'symbol_rate': (500, 2500)}.
        Output Rate: each output is then one signal, centred, filtered to its width and resampled. With 0, it is the whole band at the input's rate.
        Shift to 0 Hz: centres each signal, as demodulators expect.
        Idle Outputs: Zeros keeps all outputs in step, as an Add block or an Audio Sink needs. Nothing suits files and decoders.
        Look-back: less gives less delay, and may cut off the start of a signal.
        Sample Rate: 0 takes the classifier's.

file_format: 1
