- name: Morse
  description: A keyed carrier, whose dashes are three dots long.
  decoder: fldigi
  source: fldigi, cw.cxx
  tried: recording
  frequencies: [130k..30M, 50M..50.1M, 144M..144.15M]
  label: OOK
  bandwidth: 3..300
  pulse_width: 0.022..0.16
  pulse_ratio: 2.5..4
  unique: [pulse_width, pulse_ratio, bandwidth]

- name: RTTY
  description: Radioteletype, with a start bit and a stop bit around each five-bit character.
  decoder: minimodem
  source: fldigi, rtty.cxx; minimodem
  tried: transmitter
  frequencies: 100k..30M
  label: FSK2
  symbol_rate: [45.45, 50, 75, 100]
  deviation: 40..450
  bandwidth: 100..1100
  sync:
    - {rate: [90.91, 100, 150, 200], words: 11100..........*14}  # half bits, for one and a half stop bits
    - {rate: [45.45, 50, 75], words: [10.....*28, 110.....*20]}

- name: PSK31
  description: Amateur keyboard chat in 31 Hz.
  decoder: fldigi
  source: fldigi, psk.cxx
  frequencies: 1.8M..30M
  label: [BPSK, QPSK]
  symbol_rate: 31.25
  bandwidth: 28..60
  unique: [symbol_rate, bandwidth]

- name: PSK63
  description: PSK31 at twice the speed, for contests.
  decoder: fldigi
  source: fldigi, psk.cxx
  frequencies: 1.8M..30M
  label: [BPSK, QPSK]
  symbol_rate: 62.5
  bandwidth: 56..120
  unique: [symbol_rate, bandwidth]

- name: FT8
  description: Amateur weak-signal contacts in turns of 15 seconds.
  decoder: WSJT-X
  source: WSJT-X, genft8.f90
  tried: recording
  frequencies: [1.8M..54M, 144.174M]
  label: MFSK
  symbol_rate: 6.25
  tones: 8
  bandwidth: 50
  sync: [{in: tones, words: 3140652 .*29 3140652 .*29 3140652}]

- name: FT4
  description: FT8's faster relative, in turns of 7.5 seconds.
  decoder: WSJT-X
  source: WSJT-X, genft4.f90
  tried: transmitter
  frequencies: [3.5M..54M, 144.17M]
  label: FSK4
  symbol_rate: 20.8333
  tones: 4
  bandwidth: 80
  sync: [{in: tones, words: 0132 .*29 1023 .*29 2310 .*29 3201}]

- name: JS8
  description: Keyboard chat on FT8's modulation, at four speeds.
  decoder: JS8Call
  source: JS8Call, genjs8.f90 and commons.h
  frequencies: 1.8M..54M
  label: MFSK
  tones: 8
  modes:
    - {symbol_rate: 6.25, bandwidth: 50, sync: [{in: tones, words: 4256130 .*29 4256130 .*29 4256130}]}
    - {symbol_rate: [3.125, 10, 20], bandwidth: 25..160, sync: [{in: tones, words: 0623541 .*29 1502364 .*29 2506413}]}

- name: WSPR
  description: Two-minute amateur beacons that map propagation.
  decoder: WSJT-X
  source: WSJT-X, wsprd.c
  tried: transmitter
  frequencies: [136k..54M, 144.489M]
  label: FSK4
  symbol_rate: 1.46484
  tones: 4
  bandwidth: 6
  sync:
    - in: tones
      tone_sets: [[0, 2], [1, 3]]
      words: >-
        110000001000111000100101111000000010010100000010110011010001101000011010101010010
        010110001101010001000001001001110110011010001110000010100110000000110101100011000

- name: JT9
  description: Amateur weak-signal contacts in turns of a minute, 16 Hz wide.
  decoder: WSJT-X
  source: WSJT-X, jt9sync.f90
  tried: recording
  frequencies: 136k..30M
  label: MFSK
  symbol_rate: 1.73611
  tones: 9
  bandwidth: 15.6
  sync:
    - in: tones
      tone_sets: [[0]]
      words: 0011011110111110111111011111111101011111111111111100110111101111101111110111111111010

- name: JT65
  description: Amateur weak-signal contacts by short wave or off the Moon, in turns of a minute.
  decoder: WSJT-X
  source: WSJT-X, gen65.f90 and wsjt_modes.txt
  tried: transmitter
  frequencies: [1.8M..54M, 144M..144.2M, 432M..432.1M, 1296M..1296.1M]
  label: MFSK
  symbol_rate: 2.69165
  tones: 66
  bandwidth: 100..711
  sync:
    - in: tones
      tone_sets: [[0]]
      tone_spacing: [1, 2, 4]
      words: >-
        011001110000001010111010011011100011000010010000111001010100110
        010101011011111100111111100101101001010101100110110111100000000

- name: JT4
  description: Amateur moonbounce and beacons on the microwave bands.
  decoder: WSJT-X
  source: WSJT-X, jt4.f90 and wsjt_modes.txt
  tried: transmitter
  frequencies: 2.3G..24.1G
  label: FSK4
  symbol_rate: 4.375
  tones: 4
  bandwidth: 17..1k
  sync:
    - in: tones
      tone_sets: [[0, 2], [1, 3]]
      tone_spacing: [1, 2, 4, 9, 18, 36, 72]
      words: >-
        0001100011011001010000000110000000000001011011010111110100010010011111000101000111101100100011010101010
        1111101010110101011100101101111000011011000111011101110010001101100100011111100110000110001011011110101

- name: Q65
  description: Amateur contacts by scatter and off the Moon, in turns of 15 seconds to 5 minutes.
  decoder: WSJT-X
  source: WSJT-X, genq65.f90 and q65sim.f90
  tried: transmitter
  frequencies: 50M..24.1G
  label: MFSK
  symbol_rate: [6.66667, 3.33333, 1.66667, 0.75]
  tones: 65
  bandwidth: 45..1.8k
  sync:
    - in: tones
      tone_sets: [[0]]
      tone_spacing: [1, 2, 4, 8, 16]
      words: 0111111101100101111110011001111101011011111110111011110111101011101101111010111111110

- name: FST4
  description: Amateur weak-signal contacts and FST4W beacons on long and medium wave.
  decoder: WSJT-X
  source: WSJT-X, genfst4.f90 and fst4sim.f90
  tried: transmitter
  frequencies: [135.7k..137.8k, 472k..479k, 1.8M..2M]
  label: FSK4
  symbol_rate: [16.6667, 7.14286, 3.08642, 1.46341]
  tones: 4
  bandwidth: 5..67
  sync: [{in: tones, words: 01321023 .*30 23103201 .*30 01321023 .*30 23103201 .*30 01321023}]

- name: MSK144
  description: Amateur contacts off meteor trails, with a message every 72 ms.
  decoder: WSJT-X
  source: WSJT-X, genmsk_128_90.f90
  tried: transmitter
  frequencies: [50M..54M, 70M..70.5M, 144M..144.4M]
  label: [FSK2, OQPSK]
  symbol_rate: [2000, 1000]
  deviation: 500
  bandwidth: 1.4k..2.5k
  sync:
    - rate: 2000
      code: staggered
      words:  # two frames and a little, and twice that
        - 01110010 .*48 01110010 .*80 01110010 .*48 01110010 .*80 01110010
        - >-
          01110010 .*48 01110010 .*80 01110010 .*48 01110010 .*80 01110010 .*48 01110010 .*80
          01110010 .*48 01110010 .*80 01110010 .*48 01110010

- name: FSK441
  description: The older amateur mode for meteor trails.
  decoder: MSHV
  source: WSJT-X, wsjt_modes.txt
  frequencies: [50M..54M, 144M..144.4M]
  label: FSK4
  symbol_rate: 441
  deviation: 661.5
  bandwidth: 1764
  unique: [symbol_rate, deviation]

- name: FreeDV
  description: Open amateur digital voice, and the data modes of its modem.
  decoder: codec2
  source: codec2, ofdm_mode.c, freedv_vhf_framing.c and README_freedv.md
  tried: recording
  frequencies: 1.8M..30M
  label: OFDM
  bandwidth: 450..2.2k
  unique: [subcarrier_spacing, cyclic_prefix, bandwidth]
  modes:
    - {subcarrier_spacing: 55.556, cyclic_prefix: 2e-3}  # 700D
    - {subcarrier_spacing: 71.429, cyclic_prefix: [4e-3, 6e-3]}  # 2020B and 700E
    - {subcarrier_spacing: 48.78, cyclic_prefix: 2e-3}  # 2020
    - {subcarrier_spacing: 62.5, cyclic_prefix: 6e-3}  # data
    # 1600 and 700C have no prefix. The pilot carrier of the one, and the symbols of the other, beat in the envelope.
    - {bandwidth: 1.1k, pilot: 25, unique: [pilot, bandwidth]}
    - {bandwidth: 1.25k, pilot: 75, unique: [pilot, bandwidth]}
    - label: FSK4  # 800XA
      symbol_rate: 400
      bandwidth: 1.3k..2k
      unique: []
      sync: [{words: 0x67 .*28 0x67 .*28 0x67 .*28 0x67 .*28 0x67, levels: [-3, -1, 1, 3]}]
    - label: FSK4  # 2400A
      symbol_rate: 1200
      bandwidth: 4k..5.5k
      frequencies: [144M..148M, 420M..450M]
      unique: []
      sync: [{words: 0x67AD .*40 0x67AD .*40 0x67AD, levels: [-3, -1, 1, 3]}]

- name: ALE
  description: Second-generation automatic link establishment on short wave (MIL-STD-188-141).
  decoder: KiwiSDR's ALE extension
  source: scancat.com and i56578-swl.blogspot.com, on MIL-STD-188-141
  tried: recording
  frequencies: 2M..30M
  label: MFSK
  symbol_rate: 125
  tones: 8
  deviation: 875
  bandwidth: 1.7k..2.1k
  unique: [symbol_rate, tones, deviation]

- name: STANAG 4285
  description: NATO's serial modem on short wave, much used by navies for broadcasts.
  decoder: gr-digitalhf
  source: Wavecom's manual; public implementations of its Annex A
  frequencies: 2M..30M
  label: 8PSK
  symbol_rate: 2400
  bandwidth: 2.1k..3k
  sync: [{in: phase, words: 0x59F1BA84B3E3750967C6, levels: [0, 180], period: 256}]

- name: MIL-STD-188-110
  description: The United States' military serial modem on short wave.
  decoder: gr-digitalhf
  source: public implementations of MIL-STD-188-110A
  frequencies: 2M..30M
  label: 8PSK
  symbol_rate: 2400
  bandwidth: 2.1k..3k
  sync:
    - in: phase
      levels: [0, 45, 90, 135, 180, 225, 270, 315]
      period: 160
      words:  # the preamble, and the probes between the data at low and high rates
        - 74305150221157435026216200505266 70345554261553475422256604545662 70705510265153035466252204105626
        - 07626246724755707333 .*20 00007514542061475010 .*20 25254573101641121415
        - 5570733373314237 .*32 3031351250171460 .*32 6364503640163357

- name: AX.25
  description: Amateur packet radio, which carries APRS and many small satellites' telemetry.
  decoder: direwolf
  source: direwolf, audio.h; gr-satellites
  tried: recording
  frequencies: [144M..148M, 430M..440M]
  label: FSK2
  modes:
    - {symbol_rate: 1200, deviation: 500, subcarrier: 1700, sync: [{words: [0x7E*6, 0x7E*12], code: nrzi}]}
    - symbol_rate: 300
      deviation: 100
      bandwidth: 250..600
      frequencies: 3.5M..30M
      sync: [{words: [0x7E*6, 0x7E*12], code: nrzi}]
    - symbol_rate: [4800, 9600, 19.2k]
      bandwidth: 3.5k..26k
      sync: [{words: 10000001*8, compared_with: [1, 12, 13, 17, 18]}]  # flags, behind NRZI and G3RUH's scrambler

- name: Olivia
  description: Robust amateur keyboard chat on 4 to 64 tones.
  decoder: fldigi
  source: fldigi, olivia.cxx
  frequencies: 1.8M..30M
  label: [MFSK, FSK4]
  symbol_rate: [15.625, 31.25, 62.5, 125]
  tones: [4, 8, 16, 32, 64]
  bandwidth: [125, 250, 500, 1k, 2k]

- name: MFSK16
  description: Amateur keyboard chat and bulletins on 16 tones, and its faster relatives.
  decoder: fldigi
  source: fldigi, mfsk.cxx
  frequencies: 1.8M..30M
  label: MFSK
  symbol_rate: [15.625, 31.25, 62.5, 125]
  tones: 16
  bandwidth: [250, 500, 1k, 2k]

- name: DominoEX
  description: Amateur keyboard chat that sends the steps between 18 tones.
  decoder: fldigi
  source: fldigi, dominoex.cxx
  frequencies: 1.8M..30M
  label: MFSK
  symbol_rate: [3.906, 5.383, 7.813, 10.767, 15.625, 21.533]
  tones: 18
  bandwidth: 140..400

- name: THOR
  description: DominoEX's tones with error correction.
  decoder: fldigi
  source: fldigi, thor.cxx
  frequencies: 1.8M..30M
  label: MFSK
  symbol_rate: [3.906, 5.383, 7.813, 10.767, 15.625, 21.533, 25, 50, 100]
  tones: 18
  bandwidth: 140..1.8k

- name: FSQ
  description: Amateur chat for short paths, on 33 tones.
  decoder: fldigi
  source: fldigi, fsq.cxx
  frequencies: 3.5M..10.2M
  label: MFSK
  symbol_rate: 1.5..6
  tones: 33
  bandwidth: 290

- name: Hellschreiber
  description: Letters drawn dot by dot with a keyed carrier.
  decoder: fldigi
  source: fldigi, feld.cxx
  frequencies: 1.8M..30M
  label: OOK
  symbol_rate: [122.5, 245]
  bandwidth: 60..400

- name: SSTV
  description: Slow-scan pictures, as a tone between 1200 and 2300 Hz.
  decoder: QSSTV
  source: QSSTV, sstvtx.cpp and sstvparam.cpp
  frequencies: [3.5M..30M, 145.8M]
  label: FM
  bandwidth: 500..1.6k

- name: HamDRM
  description: Amateur pictures and files, in DRM's modes narrowed to one voice channel.
  decoder: QSSTV
  source: QSSTV, the DRM tables
  frequencies: 3.5M..30M
  label: OFDM
  bandwidth: 2k..2.5k
  unique: [subcarrier_spacing, cyclic_prefix, bandwidth]
  modes:
    - {subcarrier_spacing: 41.667, cyclic_prefix: 2.667e-3}
    - {subcarrier_spacing: 46.875, cyclic_prefix: 5.333e-3}
