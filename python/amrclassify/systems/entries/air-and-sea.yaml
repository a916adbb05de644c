- name: ADS-B
  description: Aircraft's position reports at 1090 MHz, and the other Mode S replies that share their form.
  decoder: dump1090
  source: dump1090, demod_2400.c
  tried: recording
  frequencies: 1090M
  label: [OOK, PULSE]
  symbol_rate: 2M
  bandwidth: 1M..5M
  sync:
    # Silence, four pulses, and the format number: 17, 18, 11, 0, 4, 5, 20 or 21.
    - in: envelope
      preamble: 0*8
      words:
        - 1010000101000000 1001010110
        - 1010000101000000 1001011001
        - 1010000101000000 0110011010
        - 1010000101000000 0101010101
        - 1010000101000000 01011001
        - 1010000101000000 10011001

- name: UAT
  description: The United States' second ADS-B link, which also carries weather to the cockpit.
  decoder: dump978
  source: dump978, dump978.c
  frequencies: 978M
  label: FSK2
  symbol_rate: 1.041667M
  deviation: 312.5k
  bandwidth: 800k..1.4M
  sync: [{words: 0xEACDDA4E2}]

- name: ACARS
  description: Airlines' text messages, as 1200 and 2400 Hz tones on an AM carrier.
  decoder: acarsdec
  source: public implementations of ARINC 618 that follow acarsdec's msk.c
  tried: recording
  frequencies: 129M..137M
  label: FSK2
  symbol_rate: 2400
  deviation: 600
  subcarrier: 1800
  carried_by: AM
  sync: [{preamble: 1*8, words: 0xD554686880, code: changes}]  # + * SYN SYN SOH

- name: VDL2
  description: VHF Data Link Mode 2, the faster successor of ACARS.
  decoder: dumpvdl2
  source: dumpvdl2, demod.c
  tried: recording
  frequencies: 136M..137M
  label: 8PSK
  symbol_rate: 10.5k
  bandwidth: 9k..15k
  sync: [{in: phase, words: 0351120454631650, levels: [0, 45, 90, 135, 180, 225, 270, 315]}]

- name: HFDL
  description: Airliners' data link on short wave, over oceans and the poles.
  decoder: dumphfdl
  source: dumphfdl, hfdl.c
  frequencies: 2.9M..22M
  label: [BPSK, QPSK, 8PSK]
  symbol_rate: 1800
  bandwidth: 1.6k..2.4k
  sync:
    - {in: phase, words: 0x5BBC745703D98939F208D536942C32F, levels: [0, 180]}
    - {in: phase, words: 000100110101111, levels: [0, 180], period: 45}  # training, between the data

- name: Inmarsat Aero
  description: Airliners' messages and calls through geostationary satellites.
  decoder: JAERO
  source: JAERO, aerol.cpp
  tried: recording
  frequencies: [1545M..1555M, 1646M..1657M, 3600M..3690M]
  modes:
    - label: [FSK2, BPSK, OQPSK]
      symbol_rate: [600, 1200]
      bandwidth: 450..1.6k
      sync: [{words: 0xE15AE893, period: 1200}]
    - label: OQPSK
      symbol_rate: 4200
      bandwidth: 4k..6k
      sync:
        - rate: 8400
          words: [0x88DA1B2F79835AC19EF4D85B11, 0x44E5271FB643A5C26DF8E4A722]
          code: staggered
          period: 4200
    - label: OQPSK
      symbol_rate: 5250
      bandwidth: 5k..9k
      sync: [{rate: 10.5k, words: 0xFC0333CCFCC0C30F, code: staggered, period: 5250}]

- name: FLARM
  description: Collision warnings between gliders and light aircraft.
  decoder: ogn-decode
  source: public implementations of FLARM's and the Open Glider Network's framing
  frequencies: [868M..868.6M, 902M..928M]
  label: FSK2
  symbol_rate: 100k
  deviation: 50k
  bandwidth: 100k..220k
  sync: [{words: 0xF531FAB6, code: manchester}]

- name: OGN
  description: The Open Glider Network's trackers.
  decoder: esp32-ogn-tracker
  source: the OGN tracker's firmware
  frequencies: [868M..868.6M, 902M..928M]
  label: FSK2
  symbol_rate: 100k
  deviation: 50k
  bandwidth: 100k..220k
  sync: [{words: 0x0AF3656C, code: manchester}]

- name: VOR
  description: A beacon that gives aircraft their bearing, by 30 Hz AM and a 9960 Hz subcarrier.
  decoder: SDRangel
  source: public implementations of ICAO Annex 10
  frequencies: 108M..118M
  label: AM-DSB
  bandwidth: 19k..22k

- name: ILS
  description: Runway guidance, by the depths of a 90 and a 150 Hz tone.
  decoder: SDRangel
  source: SDRangel, the ILS demodulator
  frequencies: [108.1M..111.95M, 329.15M..335M]
  label: AM-DSB
  bandwidth: 180..2.2k

- name: AIS
  description: Ships' reports of their identity and position (ITU-R M.1371).
  decoder: AIS-catcher
  source: gnuais, protodec.c
  tried: recording
  frequencies: [161.975M, 162.025M]
  label: FSK2
  symbol_rate: 9600
  deviation: 2400
  bandwidth: 6.5k..12k
  sync: [{preamble: 01*12, words: 0x7E, code: nrzi}, {preamble: 10*12, words: 0x7E, code: nrzi}]

- name: NAVTEX
  description: Warnings and weather for ships. Other broadcasts in SITOR-B look the same.
  decoder: fldigi
  source: fldigi, navtex.cxx
  tried: recording
  frequencies: [424k, 490k, 518k, 4209.5k]
  label: FSK2
  symbol_rate: 100
  deviation: 85
  bandwidth: 180..320
  sync:
    - {words: 0000000.......*24, compared_with: [35]}  # each character comes again five places later

- name: DSC
  description: Ships' digital calls and distress alerts (ITU-R M.493).
  decoder: SDRangel
  source: KiwiSDR, DSC.js
  label: FSK2
  sync:
    - words: 10111110011111011001 10111110010111011010 10111110011011011010 10111110010011011011
  modes:
    - {symbol_rate: 100, deviation: 85, bandwidth: 180..320, frequencies: [2187.5k, 4207.5k, 6312k, 8414.5k, 12577k, 16804.5k]}
    - {symbol_rate: 1200, deviation: 400, subcarrier: 1700, frequencies: 156.525M}

- name: COSPAS-SARSAT
  description: Distress beacons of ships, aircraft and walkers.
  decoder: SDRangel
  source: public implementations of C/S T.001
  frequencies: 406M..406.1M
  label: BPSK
  symbol_rate: [400, 800]
  bandwidth: 600..4k
  burst: 0.4..0.55
  sync:
    - {in: phase, rate: 800, preamble: 1*15, words: [000101111, 011010000], code: manchester, levels: [-63, 63]}

- name: Inmarsat-C
  description: Ships' telex and safety broadcasts through geostationary satellites.
  decoder: SatDump
  source: public implementations of its frame
  frequencies: 1537M..1545M
  label: BPSK
  symbol_rate: 1200
  bandwidth: 1.1k..2k

- name: Weather fax
  description: Weather charts on short wave, at two lines a second with a shift of 800 Hz.
  decoder: fldigi
  source: fldigi, wefax.cxx
  frequencies: 2M..23M
  label: [FM, FSK2]
  deviation: 400
  bandwidth: 700..1.8k
