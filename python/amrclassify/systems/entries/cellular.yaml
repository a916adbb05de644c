- name: GSM
  description: Second-generation mobile phones, and the railways' GSM-R.
  decoder: gr-gsm
  source: gr-gsm, gsm_constants.h
  tried: recording
  frequencies: [824M..960M, 1710M..1990M]
  label: FSK2
  symbol_rate: 270.833k
  deviation: 67.7k
  bandwidth: 170k..260k
  sync:
    - code: changes
      period: 156.25
      words:  # the eight training sequences
        - 00100101110000100010010111
        - 00101101110111100010010111
        - 01000011101110100100001110
        - 01000111101101000100011110
        - 00011010111001000001101011
        - 01001110101100000100111010
        - 10100111110110001010011111
        - 11101111000100101110111100
    - {code: changes, words: [0xB962040F2D45761B, 0xFB760A4E09101F1C5C5C574A3339E9F12FA]}  # sync and dummy bursts

- name: UMTS
  description: Third-generation mobile phones. Their many codes add up to something like noise.
  decoder: OpenBTS-UMTS
  source: public implementations of 3GPP TS 25.101
  frequencies: [824M..960M, 1710M..2170M]
  label: [QPSK, QAM64, QAM256, OFDM]
  symbol_rate: 3.84M
  bandwidth: 3.7M..4.5M

- name: LTE
  description: Fourth-generation mobile phones. 5G NR can share its spacing, so the proof is its sync signal.
  decoder: srsRAN 4G
  source: public implementations of 3GPP TS 36.211
  tried: recording
  frequencies: [450M..960M, 1427M..2690M, 3.4G..3.8G]
  label: OFDM
  subcarrier_spacing: 15k
  cyclic_prefix: [4.76e-6, 16.67e-6]
  bandwidth: 900k..18M
  sync:
    # Zadoff-Chu roots 25 and 29, to the nearest 45 degrees. Root 34 is the mirror image of 29.
    - in: subcarriers
      levels: [0, 45, 90, 135, 180, 225, 270, 315]
      words:
        - 0565005761160733021553540060734.4370600453551203370611675005650
        - 0452313132551156352435407330160.0610337045342536511552313132540

- name: 5G NR
  description: Fifth-generation mobile phones.
  decoder: srsRAN Project
  source: public implementations of 3GPP TS 38.211
  frequencies: [600M..960M, 1427M..2690M, 3.3G..5G]
  label: OFDM
  sync:
    - in: subcarriers
      levels: [0, 180]
      words:
        - 0x6F3959836BA322049A7B87F1D8A5F54 001
        - 0x191024D3DC3F8EC52FAA16F3959836B 101
        - 0xFC76297D50B79CACC1B5D191024D3DC 001
  modes:
    - {subcarrier_spacing: 15k, cyclic_prefix: 4.76e-6, bandwidth: 1.9M..50M}
    - {subcarrier_spacing: 30k, cyclic_prefix: 2.38e-6, bandwidth: 3.8M..100M, unique: [subcarrier_spacing, cyclic_prefix]}

- name: DECT
  description: Cordless telephones, headsets and baby monitors.
  decoder: gr-dect2
  source: gr-dect2, dect2_common.h
  frequencies: [1880M..1900M, 1920M..1930M]
  label: FSK2
  symbol_rate: 1.152M
  deviation: 288k
  bandwidth: 850k..1.4M
  sync: [{preamble: 0xAAAA, words: 0xE98A, period: 480}]
