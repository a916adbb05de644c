- name: RS41
  description: Vaisala's radiosonde, the most common on weather balloons.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  tried: recording
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: 4800
  deviation: 2400
  bandwidth: 4.5k..9k
  sync: [{words: 0x086D53884469481F, period: 4800}]

- name: RS92
  description: Vaisala's older radiosonde.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: [400M..406M, 1676M..1682M]
  label: FSK2
  symbol_rate: [4800, 2400]
  bandwidth: 4.5k..32k
  sync: [{rate: 4800, words: 10100110011001101001*3 10101010100110101001, period: 4800}]

- name: DFM
  description: Graw's DFM-06, DFM-09 and DFM-17 radiosondes.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  tried: recording
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: [2500, 1250]
  bandwidth: 4k..11k
  sync: [{rate: 2500, words: 0x9A995A55, period: 560}]

- name: M10
  description: Meteomodem's M10 radiosonde.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: [9616, 4808]
  bandwidth: 9k..22k
  sync: [{rate: 9616, preamble: 0x9994C99, words: [0xA9A69AAA, 0xAA569AAA, 0xA9A696AA, 0xA9A69955]}]

- name: M20
  description: Meteomodem's M20 radiosonde. It has the M10's header, and another length and type after it.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: [9600, 4800]
  bandwidth: 9k..22k
  sync: [{rate: 9600, preamble: 0x9994C99, words: 0xA65A6999}]

- name: LMS6
  description: Lockheed Martin's radiosonde, at 403 or 1680 MHz.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  label: FSK2
  modes:
    - {symbol_rate: 4800, bandwidth: 4.5k..16k, frequencies: 400M..406M, sync: [{words: 0x56081C971AA73D3E}]}
    - symbol_rate: 9616
      bandwidth: 50k..200k
      frequencies: 1676M..1682M
      sync: [{words: 0010100111 0010100111 0001001001 0010010101}]

- name: iMet-54
  description: InterMet's iMet-54 and iMet-50 radiosondes.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: 4800
  bandwidth: 4.5k..10k
  sync: [{preamble: 0000000001 0101010101, words: 0001001001*2}]

- name: iMet-4
  description: InterMet's iMet-1 and iMet-4 radiosondes, which send 1200 and 2200 Hz tones.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: 1200
  deviation: 500
  subcarrier: 1700

- name: Meisei
  description: Meisei's iMS-100 and RS-11G radiosondes.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: [2400, 1200]
  bandwidth: 3k..12k
  sync: [{rate: 2400, words: 110011001101001101001101010100101010110010101010, period: 1200}]

- name: MRZ
  description: Russia's MRZ-N1 radiosonde.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: [2400, 1200]
  bandwidth: 3k..12k

- name: MTS01
  description: Meteosis's radiosonde.
  decoder: rs1729/RS
  source: rs1729/RS, dft_detect.c
  frequencies: 400M..406M
  label: FSK2
  symbol_rate: 1200
  bandwidth: 2k..8k
  sync: [{preamble: 0xAAAA, words: 0xB42B}]

- name: Horus
  description: Project Horus's binary telemetry from amateur balloons.
  decoder: horusdemodlib
  source: horusdemodlib, horus_api.c
  tried: recording
  frequencies: 432M..435M
  label: FSK4
  symbol_rate: 100
  deviation: 360..420
  bandwidth: 750..1.1k
  sync: [{preamble: 0x1B*3, words: 0x2424, levels: [-3, -1, 1, 3]}]
