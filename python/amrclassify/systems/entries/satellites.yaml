- name: NOAA APT
  description: Weather pictures from polar satellites, as AM on a 2400 Hz tone.
  decoder: SatDump
  source: public APT decoders and encoders
  frequencies: 137M..138M
  label: AM-DSB
  subcarrier: 2400
  sync:
    - in: envelope
      rate: 4160
      words: [000011001100110011001100110011000000000, 000011100111001110011100111001110011100]
      period: 2080

- name: NOAA HRPT
  description: Full-resolution pictures from NOAA's polar satellites.
  decoder: SatDump
  source: GNU Radio's former gr-noaa
  frequencies: 1698M..1707M
  label: BPSK
  symbol_rate: [665.4k, 1.3308M]
  bandwidth: 1.2M..3M
  sync: [{in: phase, rate: 1.3308M, words: 0xA116FD719D83C95, code: manchester, levels: [-67, 67]}]

- name: Meteor LRPT
  description: Weather pictures from Russia's Meteor-M satellites.
  decoder: SatDump
  source: SatDump, the LRPT decoder
  tried: recording
  frequencies: 137M..138M
  symbol_rate: [72k, 80k]
  bandwidth: 70k..120k
  modes:
    # The CCSDS marker behind the convolutional code, less the start, which depends on the frame before.
    - {label: QPSK, sync: [{in: phase, rate: 72k, words: 0x2B63DB00D9794, levels: [225, 135, 315, 45], period: 8192}]}
    - {label: OQPSK, sync: [{rate: 144k, words: [0xEF4FD0CC2DF89, 0xDF8FE0CC1EF46], code: staggered, period: 16384}]}

- name: GOES HRIT
  description: Weather pictures from the United States' geostationary satellites, and the older LRIT.
  decoder: goestools
  source: SatHelperApp, the demodulator's parameters
  frequencies: [1691M, 1694.1M]
  label: BPSK
  modes:
    - {symbol_rate: 927k, bandwidth: 900k..1.2M, sync: [{in: phase, words: 0xEF4FD0CC2DF89, levels: [0, 180]}]}
    - {symbol_rate: 293.883k, bandwidth: 280k..420k, sync: [{in: phase, words: 0x2B63DB00D9794, levels: [0, 180]}]}

- name: Iridium
  description: Satellite telephones and pagers, in short bursts.
  decoder: gr-iridium
  source: gr-iridium and iridium-toolkit
  frequencies: 1616M..1626.5M
  label: [QPSK, BPSK]
  symbol_rate: 25k
  bandwidth: 22k..36k
  sync: [{in: phase, preamble: 0*14, words: 022220002002, levels: [0, 90, 180, 270]}]

- name: Orbcomm
  description: Messages to trackers on trucks and ships, from low orbit.
  decoder: ORBCOMM-receiver
  source: orbcomm-rx, and other public decoders
  frequencies: 137M..138M
  label: [FSK2, OQPSK, BPSK]
  symbol_rate: 4800
  bandwidth: 4k..7k
  sync: [{in: phase steps, words: 0xA6159F, levels: [-90, 90], period: 4800}]

- name: GPS
  description: The civil L1 signal. It lies below the noise, unless it comes from a simulator or a dish.
  decoder: GNSS-SDR
  source: public implementations of IS-GPS-200
  frequencies: 1575.42M
  label: BPSK
  symbol_rate: 1.023M
  bandwidth: 1M..2.5M

- name: FUNcube
  description: Telemetry of the FUNcube satellites, in AO-40's error-correcting frames.
  decoder: gr-satellites
  source: gr-satellites, ao40_fec_deframer.py
  frequencies: 145.8M..146M
  label: BPSK
  symbol_rate: 1200
  bandwidth: 1.1k..2k
  sync:
    - in: phase steps
      levels: [180, 0]
      words: >-
        1 .*79 1 .*79 1 .*79 1 .*79 1 .*79 1 .*79 1 .*79 0 .*79 0 .*79 0 .*79 0 .*79 1 .*79 1 .*79 1 .*79 0 .*79 1 .*79
        1 .*79 1 .*79 1 .*79 0 .*79 0 .*79 1 .*79 0 .*79 1 .*79 1 .*79 0 .*79 0 .*79 1 .*79 0 .*79 0 .*79 1 .*79 0 .*79
        0 .*79 0 .*79 0 .*79 0 .*79 0 .*79 1 .*79 0 .*79 0 .*79 0 .*79 1 .*79 0 .*79 0 .*79 1 .*79 1

- name: QO-100 beacon
  description: The 400 bit/s beacon of the geostationary amateur transponder, in AO-40's frames.
  decoder: gr-satellites
  source: gr-satellites, ao40_uncoded_deframer.py and QO-100.yml
  frequencies: 10489.5M..10490M
  label: BPSK
  symbol_rate: [400, 800]
  bandwidth: 800..1.6k

- name: GomSpace AX100
  description: A common radio on small satellites.
  decoder: gr-satellites
  source: gr-satellites, ax100_deframer.py
  frequencies: [400M..403M, 435M..438M]
  label: FSK2
  symbol_rate: [1200, 4800, 9600]
  bandwidth: 1k..14k
  sync: [{preamble: 0xAA, words: 0x930B51DE}]

- name: GomSpace U482C
  description: An older radio on small satellites, which sends its data on an audio tone.
  decoder: gr-satellites
  source: gr-satellites, u482c_deframer.py
  frequencies: 435M..438M
  label: FSK2
  symbol_rate: 4800
  subcarrier: 3600
  sync: [{words: 0xC3AA6655}]

- name: USP
  description: The Unified SPUTNIX Protocol of many Russian small satellites.
  decoder: gr-satellites
  source: gr-satellites, usp_deframer.py
  frequencies: 435M..438M
  label: FSK2
  symbol_rate: [1200, 2400, 4800, 9600]
  bandwidth: 1k..14k
  sync: [{words: 0x5072F64B2D90B1F5}]

- name: NGHam
  description: An amateur packet format with error correction, used by several small satellites.
  decoder: gr-satellites
  source: gr-satellites, ngham_deframer.py
  frequencies: [145.8M..146M, 435M..438M]
  label: FSK2
  symbol_rate: [1200, 2400, 9600]
  bandwidth: 1k..14k
  sync: [{preamble: 0xAA, words: 0x5DE62A7E}]
