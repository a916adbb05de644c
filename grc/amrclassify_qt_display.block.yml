id: amrclassify_qt_display
label: QT GUI Modulation Display
category: '[AMR Classify]'
flags: [python, need_qt_gui]

parameters:
-   id: sample_rate
    label: Sample Rate
    dtype: real
    default: samp_rate
-   id: center_frequency
    label: Center Frequency (Hz)
    dtype: real
    default: '0'
    hide: ${ 'none' if center_frequency else 'part' }
-   id: title
    label: Title
    dtype: string
    default: ''
    hide: ${ 'none' if title else 'part' }
-   id: gui_hint
    label: GUI Hint
    dtype: gui_hint
    hide: part
-   id: seconds
    label: History (s)
    category: Advanced
    dtype: real
    default: '10'
    hide: part

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: result
-   domain: message
    id: command
    optional: true

asserts:
- ${ sample_rate >= 0 }
- ${ seconds > 0 }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.qt_display(
            sample_rate=${sample_rate},
            center_frequency=${center_frequency},
            title=${title},
            seconds=${seconds})
        ${ gui_hint() % 'self.{}.qwidget()'.format(id) }
    callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_frequency(${center_frequency})

documentation: |-
    A waterfall that boxes and labels each signal, beside the class probabilities of the strongest. It drops what it has no time to draw, and never holds up the stream.

    Input:
        in: the output of a Modulation Classifier.
        result: that classifier's Results.
        command: the freq message that retunes your radio.

    Parameters:
        Sample Rate: 0 takes the radio's tags.
        Center Frequency: for the frequency axis. 0 takes the radio's tags.
        History: how much of the past the waterfall shows.

file_format: 1
