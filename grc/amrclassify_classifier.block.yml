id: amrclassify_classifier
label: Modulation Classifier
category: '[AMR Classify]'
flags: [python]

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
-   id: pool
    label: Windows per Result
    dtype: int
    default: '64'
    hide: ${ 'all' if model != 'file' and not model.endswith('-rml') else 'part' }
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
-   id: band_offset
    label: Band Offset (Hz)
    category: Advanced
    dtype: real
    default: '0'
    hide: ${ 'none' if band_width else 'part' }
-   id: band_width
    label: Band Width (Hz)
    category: Advanced
    dtype: real
    default: '0'
    hide: ${ 'none' if band_width else 'part' }
-   id: live
    label: Source
    category: Advanced
    dtype: enum
    default: "'auto'"
    options: ["'auto'", 'True', 'False']
    option_labels: [Automatic, Live radio, Recording]
    hide: part
-   id: stale_samples
    label: Stale Samples
    category: Advanced
    dtype: int
    default: '150000'
    hide: part
-   id: device
    label: Device
    category: Advanced
    dtype: enum
    default: auto
    options: [auto, cpu, cuda]
    option_labels: [Automatic, CPU, CUDA]
    hide: part
-   id: false_alarm_rate
    label: False-Alarm Rate
    category: Detector
    dtype: real
    default: '1e-9'
    hide: part
-   id: min_snr_db
    label: Least SNR (dB)
    category: Detector
    dtype: real
    default: '1'
    hide: part
-   id: hang_time
    label: Hang Time (s)
    category: Detector
    dtype: raw
    default: None
    hide: ${ 'part' if hang_time is None else 'none' }
-   id: min_duration
    label: Least Duration (s)
    category: Detector
    dtype: real
    default: '0'
    hide: ${ 'none' if min_duration else 'part' }
-   id: ignore
    label: Bands to Ignore
    category: Detector
    dtype: raw
    default: '[]'
    hide: ${ 'none' if ignore else 'part' }
-   id: receiver
    label: Real Samples Are
    category: Detector
    dtype: enum
    default: auto
    options: [auto, iq, ssb, fm]
    option_labels: [Automatic, Baseband with no Q, An SSB receiver's audio, An FM receiver's audio]
    hide: ${ 'part' if receiver == 'auto' else 'none' }

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: command
    optional: true

outputs:
-   domain: stream
    dtype: complex
    optional: true
-   domain: message
    id: result
    optional: true
-   domain: message
    id: freq
    optional: true

asserts:
- ${ sample_rate >= 0 }
- ${ pool >= 1 }
- ${ stale_samples >= 0 }
- ${ threshold is None or 0 <= threshold <= 1 }
- ${ band_width >= 0 }
- ${ not band_width or min(abs(band_offset), abs(band_offset - center_frequency)) <= (sample_rate or 1) / 2 }
- ${ 1e-15 <= false_alarm_rate <= 1e-3 }
- ${ hang_time is None or 0 <= hang_time <= 60 }
- ${ min_duration >= 0 }
- ${ not band_width or not model.endswith('-rml') }
- ${ model != 'file' or model_file != '' }

templates:
    imports: from gnuradio import amrclassify
    make: |-
        amrclassify.classifier(
            model=${ model_file if model == 'file' else repr(str(model)) },
            sample_rate=${sample_rate},
            device='${device}',
            band=(${band_offset}, ${band_width}) if ${band_width} else None,
            live=${live},
            pool=${pool},
            labels=${labels},
            threshold=${threshold},
            center_frequency=${center_frequency},
            stale_samples=${stale_samples},
            detector=amrclassify.DetectorSettings(${false_alarm_rate}, ${min_snr_db}, ${hang_time}, ${min_duration}, ${ignore}, '${receiver}'))
    callbacks:
    - set_sample_rate(${sample_rate})
    - set_center_frequency(${center_frequency})
    - set_band((${band_offset}, ${band_width}) if ${band_width} else None)
    - set_labels(${labels})
    - set_threshold(${threshold})
    - set_detector(amrclassify.DetectorSettings(${false_alarm_rate}, ${min_snr_db}, ${hang_time}, ${min_duration}, ${ignore}, '${receiver}'))

documentation: |-
    Finds the signals in a stream and names their modulation. It needs no symbol rate, offset or gain. The sample rate, frequency, band, candidates, threshold and detector can change while it runs.

    Input:
        in: complex samples. For receiver audio, use Float to Complex with nothing on its second input.
        command: the freq message that retunes your radio.

    Output:
        out: the same samples and tags. The tags "modulation" and "modulation_result" mark where the strongest signal's label became known or changed. A Modulation Router follows them.
        result: a dict per Result, with label, confidence, probabilities, start_offset, end_offset, relative_frequency, bandwidth, snr_db, signal_id and final.
        freq: the strongest signal's offset, for the freq port of a Frequency Xlating FIR Filter.

    Parameters:
        Sample Rate: the rate at this block, after any decimation. 0 takes the radio's tags.
        Center Frequency: the middle of the band at this block. 0 takes the radio's tags. Give it behind a decimator, and for a source that sends no tags, such as osmocom, Pluto or ZMQ.
        Model: the *-field models are for real signals. The *-rml models expect signals like RML2016's: centred, at 8 samples per symbol. The cumulant model knows ten digital modes, and adds frequency_offset and phase_offset.
        Windows per Result: how many 128-sample windows a *-rml model pools.
        Candidate Labels: those that can occur, such as FM, AM-DSB, FSK2. Leave it empty for all.
        Unknown Below: the confidence, from 0 to 1, under which the label is "unknown". None takes the default.
        Band Offset, Band Width: the part of the spectrum to watch. A width of 0 watches all of it. With a Center Frequency, the offset may be an RF frequency.
        Source: behind a live radio the block never holds up the stream, and skips what the model cannot keep up with. Behind a recording it skips nothing. Choose Live radio for a pipe, or for a radio faster than about 5 MS/s.
        Stale Samples: how many samples after a retune may still be from the old band. A signal gets no center_frequency until it has outlasted them.
        Device: Automatic takes a GPU if there is one.
        False-Alarm Rate: the chance that noise alone passes the threshold in one cell of time and frequency.
        Least SNR, Least Duration: weaker and briefer signals are not reported.
        Hang Time: the silence that ends a signal. None gives up to 0.2 s for data, and 2 s for speech and Morse.
        Bands to Ignore: a list of (offset, width), such as [(0, 5e3), (250e3, 25e3)].
        Real Samples Are: Automatic tells from the waveform. Samples that are not real are always I/Q.

file_format: 1
