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
-   id: kept_samples
    label: Kept Samples
    category: Advanced
    dtype: int
    default: 2**25
    hide: part

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: result
-   domain: message
    id: command
    optional: true

outputs:
-   domain: message
    id: freq
    optional: true
-   domain: message
    id: tune
    optional: true

asserts:
- ${ sample_rate >= 0 }
- ${ seconds > 0 }
- ${ kept_samples >= 2**18 }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.qt_display(
            sample_rate=${sample_rate},
            center_frequency=${center_frequency},
            title=${title},
            seconds=${seconds},
            kept_samples=${kept_samples})
        ${ gui_hint() % 'self.{}.qwidget()'.format(id) }
    callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_frequency(${center_frequency})

documentation: |-
    A spectrum and waterfall that box and name each signal, over a table of the signals. Click one for its measurements and its constellation, frequency or envelope. The wheel zooms in frequency, and with Ctrl in time. It never holds up the stream.

    Input:
        in: the output of a Modulation Classifier.
        result: that classifier's Results.
        command: the freq message that retunes your radio.

    Output:
        freq: the offset of the signal that you click, for the freq port of a Frequency Xlating FIR Filter.
        tune: the frequency of the signal that you double-click, for a radio source's command port. Send it to the classifier's and this block's command ports too.

    Parameters:
        Sample Rate: 0 takes the radio's tags.
        Center Frequency: for the frequency axis. 0 takes the radio's tags.
        History: how much of the past the waterfall shows.
        Kept Samples: the most samples, of 8 bytes each, that are kept for zooming and for the signals' pictures.

file_format: 1
