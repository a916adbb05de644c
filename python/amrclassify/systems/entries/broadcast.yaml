- name: FM broadcast
  description: Sound broadcasting. Its 19 kHz stereo pilot is the proof, so a mono station is only a candidate.
  decoder: Gqrx
  source: GNU Radio, wfm_rcv_pll.py
  frequencies: [65.8M..74M, 76M..108M]
  label: FM
  modes:
    - {bandwidth: 30k..220k, pilot: 19k, unique: [pilot]}
    - {bandwidth: 30k..220k}

- name: HD Radio
  description: Digital sidebands beside North American FM stations (NRSC-5).
  decoder: nrsc5
  source: public programs that feed nrsc5
  frequencies: 87.5M..108M
  label: OFDM
  subcarrier_spacing: 363.373
  cyclic_prefix: 150.5e-6
  bandwidth: 60k..400k
  unique: [subcarrier_spacing, cyclic_prefix]

- name: DAB
  description: Digital radio multiplexes, DAB+ included (ETSI EN 300 401).
  decoder: welle.io
  source: welle.io, dab-constants.cpp
  tried: recording
  frequencies: [174M..240M, 1452M..1492M]
  label: OFDM
  bandwidth: 1.25M..1.54M
  unique: [subcarrier_spacing, cyclic_prefix, bandwidth]
  modes:
    - {subcarrier_spacing: 1k, cyclic_prefix: 246e-6}
    - {subcarrier_spacing: 2k, cyclic_prefix: 123e-6}
    - {subcarrier_spacing: 4k, cyclic_prefix: 61.5e-6}
    - {subcarrier_spacing: 8k, cyclic_prefix: 30.8e-6}

- name: DRM
  description: Digital Radio Mondiale, mostly on medium and short wave (ETSI ES 201 980).
  decoder: Dream
  source: QSSTV, the Dream and DRM tables
  tried: recording
  frequencies: 150k..30M
  label: OFDM
  bandwidth: 4k..20k
  unique: [subcarrier_spacing, cyclic_prefix, bandwidth]
  modes:
    - {subcarrier_spacing: 41.667, cyclic_prefix: 2.667e-3}
    - {subcarrier_spacing: 46.875, cyclic_prefix: 5.333e-3}
    - {subcarrier_spacing: 68.182, cyclic_prefix: 5.333e-3}
    - {subcarrier_spacing: 107.143, cyclic_prefix: 7.333e-3}
    - {subcarrier_spacing: 444.444, cyclic_prefix: 0.25e-3, bandwidth: 80k..96k, frequencies: 47M..230M}

- name: DVB-T
  description: Digital television in its 2k and 8k modes. The rare DVB-T2 station that uses those looks the same.
  decoder: GNU Radio's gr-dtv
  source: GNU Radio, gr-dtv
  tried: transmitter
  frequencies: [174M..230M, 470M..790M]
  label: OFDM
  unique: [subcarrier_spacing, cyclic_prefix]
  modes:
    - {subcarrier_spacing: 4464.29, cyclic_prefix: [7e-6, 14e-6, 28e-6, 56e-6], bandwidth: 1.5M..7.7M}
    - {subcarrier_spacing: 1116.07, cyclic_prefix: [28e-6, 56e-6, 112e-6, 224e-6], bandwidth: 1.5M..7.7M}
    - {subcarrier_spacing: 3906.25, cyclic_prefix: [8e-6, 16e-6, 32e-6, 64e-6], bandwidth: 1.5M..6.7M}
    - {subcarrier_spacing: 976.563, cyclic_prefix: [32e-6, 64e-6, 128e-6, 256e-6], bandwidth: 1.5M..6.7M}
    - {subcarrier_spacing: 3348.21, cyclic_prefix: [9.33e-6, 18.7e-6, 37.3e-6, 74.7e-6], bandwidth: 1.5M..5.8M}
    - {subcarrier_spacing: 837.054, cyclic_prefix: [37.3e-6, 74.7e-6, 149e-6, 299e-6], bandwidth: 1.5M..5.8M}

- name: DVB-T2
  description: Second-generation digital television, in its 16k and 32k modes.
  decoder: sdr_receiver_dvb_t2
  source: GNU Radio, gr-dtv
  frequencies: [174M..230M, 470M..790M]
  label: OFDM
  subcarrier_spacing: [558.036, 279.018, 488.281, 244.141]
  cyclic_prefix: 14e-6..608e-6
  bandwidth: 1.5M..7.8M
  unique: [subcarrier_spacing, cyclic_prefix, bandwidth]

- name: ISDB-T
  description: Digital television in Japan and South America.
  decoder: gr-isdbt
  source: public implementations of ARIB STD-B31
  frequencies: 470M..770M
  label: OFDM
  bandwidth: 1.5M..5.6M
  unique: [subcarrier_spacing, cyclic_prefix]
  modes:
    - {subcarrier_spacing: 3968.25, cyclic_prefix: [7.88e-6, 15.75e-6, 31.5e-6, 63e-6]}
    - {subcarrier_spacing: 1984.13, cyclic_prefix: [15.75e-6, 31.5e-6, 63e-6, 126e-6]}
    - {subcarrier_spacing: 992.063, cyclic_prefix: [31.5e-6, 63e-6, 126e-6, 252e-6]}

- name: ATSC
  description: North American digital television, in eight levels on one sideband.
  decoder: GNU Radio's gr-dtv
  source: GNU Radio, atsc_rx_filter.py
  frequencies: [54M..88M, 174M..216M, 470M..608M]
  label: [PAM8, AM-SSB, OFDM]
  bandwidth: 5.3M

- name: DVB-S2
  description: Satellite television, and amateur television through QO-100.
  decoder: leansdr
  source: leansdr, dvbs2.h
  tried: transmitter
  frequencies: [950M..2150M, 10.49G..12.75G]
  label: [QPSK, 8PSK, APSK16, APSK32]
  symbol_rate: 30k..50M
  sync: [{in: phase, words: 03210123030121232121010121, levels: [0, 90, 180, 270], period: 18}]

- name: Analog video
  description: PAL or NTSC pictures, as from cameras on model aircraft. The line rate is the proof.
  decoder: SDRangel
  source: the line rates of the 625-line and 525-line standards
  frequencies: [1.08G..1.36G, 2.3G..2.5G, 5.3G..6G]
  label: FM
  bandwidth: 1M..20M
  pilot: [15625, 15734.3]
  unique: [pilot]
