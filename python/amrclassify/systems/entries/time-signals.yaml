- name: DCF77
  description: Germany's time signal. Its carrier dips each second, and its phase carries a code between the dips.
  decoder: KiwiSDR's timecode extension
  source: radiomuseum.org and the time-nuts list, which compare the long-wave time signals
  tried: recording
  frequencies: 77.5k
  label: [OOK, AM-DSB, BPSK]
  bandwidth: 1..1.3k
  sync:
    - {in: envelope, rate: 10, words: 0.11111111*12}
    - {in: envelope, rate: 10, preamble: 0.11111111*10, words: 1111111111 0.11}  # the last second has no dip
    - in: phase
      rate: 645.833
      levels: [15.6, -15.6]
      words: 0x046139561BD37228569FB24B7E4D4CC06328D2FE8B1D659E3EE835B760B5F550

- name: MSF
  description: Britain's time signal. Its seconds are like DCF77's, and its minute begins with half a second off.
  decoder: KiwiSDR's timecode extension
  source: c-max-time.com, on MSF
  frequencies: 60k
  label: [OOK, AM-DSB, BPSK]
  bandwidth: 1..300
  sync:
    - {in: envelope, rate: 10, words: 0.11111111*12}
    - {in: envelope, rate: 10, preamble: 0..1111111*8, words: 0000011111 0.}

- name: WWVB
  description: The United States' long-wave time signal, which dips for 0.2, 0.5 or 0.8 s each second.
  decoder: KiwiSDR's timecode extension
  source: KiwiSDR, wwvb.js; the time-nuts list
  frequencies: 60k
  label: [OOK, AM-DSB, BPSK]
  bandwidth: 1..300
  sync: [{in: envelope, rate: 10, preamble: 0000000011 00...11111*9, words: 0000000011 00}]

- name: JJY
  description: Japan's time signal, whose pulses are WWVB's turned over.
  decoder: KiwiSDR's timecode extension
  source: the time-nuts list
  frequencies: [40k, 60k]
  label: [OOK, AM-DSB, BPSK]
  bandwidth: 1..300
  sync: [{in: envelope, rate: 10, preamble: 1100000000 11111...00*9, words: 1100000000 11}]

- name: CHU
  description: Canada's short-wave time signal, with a burst of modem tones in nine seconds of each minute.
  decoder: NTP's CHU driver
  source: NTP, refclock_chu.c
  frequencies: [3.33M, 7.85M, 14.67M]
  label: FSK2
  symbol_rate: 300
  deviation: 100

- name: Loran-C
  description: Groups of pulses at 100 kHz for navigation and time, eLoran included.
  decoder: KiwiSDR's Loran-C extension
  source: public tables of its chains
  frequencies: 100k
  label: PULSE
  bandwidth: 5k..20k
