- name: Wi-Fi
  description: Wireless networks (IEEE 802.11), in OFDM or in the Barker code of 802.11b.
  decoder: gr-ieee802-11
  source: public implementations of IEEE 802.11
  tried: recording
  frequencies: [2.4G..2.495G, 5.15G..7.125G]
  label: OFDM
  bandwidth: 8M..160M
  unique: [subcarrier_spacing, cyclic_prefix]
  modes:
    - {subcarrier_spacing: 312.5k, cyclic_prefix: [0.4e-6, 0.8e-6]}
    - {subcarrier_spacing: 78.125k, cyclic_prefix: [0.8e-6, 1.6e-6, 3.2e-6]}
    - {subcarrier_spacing: 156.25k, cyclic_prefix: 1.6e-6, bandwidth: 5M..9M, frequencies: 5.85G..5.925G}
    - label: [BPSK, QPSK]
      symbol_rate: [1M, 11M]
      bandwidth: 8M..20M
      unique: []
      sync: [{in: phase steps, rate: 11M, words: 1101100100.*10, levels: [0, 180]}]

- name: BLE
  description: Bluetooth Low Energy. Only advertisements have a fixed address, so the rest are told by measurement.
  decoder: BTLE
  source: public implementations of its link layer
  tried: recording
  frequencies: 2.402G..2.48G
  label: FSK2
  burst: 44e-6..2.2e-3
  unique: [symbol_rate, deviation, burst, alternations]
  modes:
    - {symbol_rate: 1M, deviation: 250k, bandwidth: 750k..1.2M, alternations: 9..20, sync: [{words: 0x556B7D9171}]}
    - {symbol_rate: 2M, deviation: 500k, bandwidth: 1.5M..2.4M, alternations: 16..28, sync: [{words: 0x55556B7D9171}]}

- name: ZigBee
  description: IEEE 802.15.4 at 2.4 GHz, which Thread and WirelessHART use too.
  decoder: gr-ieee802-15-4
  source: public implementations of IEEE 802.15.4
  tried: recording
  frequencies: 2.405G..2.48G
  label: [OQPSK, FSK2]
  symbol_rate: [1M, 2M]
  bandwidth: 1.5M..2.4M
  sync:
    # The chips of the symbols 0, 3, 4 and 7. Those of 8, 11, 12 and 15 turn the other way.
    - {rate: 2M, words: [0xD9C3522E, 0x22ED9C35, 0x522ED9C3, 0x9C3522ED], code: staggered, period: 32}

- name: LoRa
  description: Chirps for long-range sensors, LoRaWAN and Meshtastic. The rate is the width squared, over 2 to the SF.
  decoder: gr-lora_sdr
  source: public implementations of its modulation
  tried: recording
  frequencies: [433M..435M, 863M..870M, 902M..928M]
  label: CHIRP
  unique: [chirp_rate, bandwidth]
  modes:
    - {bandwidth: 62.5k..100k, chirp_rate: [953.7k, 1.9073M, 3.8147M, 7.6294M, 15.259M, 30.518M]}
    - {bandwidth: 125k..200k, chirp_rate: [3.8147M, 7.6294M, 15.259M, 30.518M, 61.035M, 122.07M, 244.14M]}
    - {bandwidth: 250k..400k, chirp_rate: [15.259M, 30.518M, 61.035M, 122.07M, 244.14M, 488.28M, 976.56M]}
    - {bandwidth: 500k..800k, chirp_rate: [61.035M, 122.07M, 244.14M, 488.28M, 976.56M, 1.9531G, 3.9063G]}

- name: wM-Bus
  description: Europe's wireless utility meters, in modes T, C and S (EN 13757-4).
  decoder: rtl_433
  source: rtl_433, m_bus.c
  frequencies: [868.3M, 868.95M]
  label: FSK2
  deviation: 40k..80k
  bandwidth: 90k..260k
  modes:
    - {symbol_rate: 100k, sync: [{preamble: 01*15, words: 0000111101}]}
    - {symbol_rate: 32.768k, sync: [{preamble: 01*12, words: 000111011010010110}]}

- name: Z-Wave
  description: Home automation below 1 GHz (ITU-T G.9959).
  decoder: waving-z
  source: rtl-zwave; culfw, rf_zwave.c
  frequencies: [868.4M, 869.85M, 908.4M, 916M]
  label: FSK2
  modes:
    - {symbol_rate: 40k, deviation: 20k, bandwidth: 40k..90k, sync: [{preamble: 0x55*6, words: 0xF0}]}
    - {symbol_rate: 100k, deviation: 29k, bandwidth: 70k..140k, sync: [{preamble: 0x55*6, words: 0xF0}]}
    - {symbol_rate: 19.2k, deviation: 20k, bandwidth: 40k..80k, sync: [{preamble: 0x55*3, words: 0xF0, code: manchester}]}

- name: Itron ERT
  description: North American electricity, gas and water meters.
  decoder: rtlamr
  source: rtl_433, ert_scm.c, ert_idm.c and scmplus.c
  tried: recording
  frequencies: 902M..928M
  label: OOK
  symbol_rate: [32.768k, 16.384k]
  bandwidth: 30k..200k
  sync: [{in: envelope, rate: 32.768k, words: [1 0xF2A60, 0x555516A3, 0x16A31E], code: manchester}]

- name: io-homecontrol
  description: Somfy's and Velux's two-way control of blinds and windows.
  decoder: rtl_433
  source: rtl_433, somfy_iohc.c
  frequencies: 868M..870M
  label: FSK2
  symbol_rate: 38.4k
  bandwidth: 35k..90k
  sync: [{preamble: 0x5555, words: 0x57FD99}]

- name: RAMSES
  description: Honeywell's heating controls, such as evohome.
  decoder: rtl_433
  source: rtl_433, honeywell_cm921.c
  frequencies: 868.3M
  label: FSK2
  symbol_rate: 38.4k
  bandwidth: 60k..180k
  sync: [{preamble: 0101010101, words: 0111111111 0000000001 0110011001}]

- name: Insteon
  description: North American light switches and sensors.
  decoder: rtl_433
  source: rtl_433, insteon.c
  frequencies: 915M
  label: FSK2
  symbol_rate: 9.1k
  bandwidth: 100k..220k

- name: Fine Offset
  description: Weather sensors, also sold as Ecowitt and Ambient Weather. Their sync word is a radio chip's default.
  decoder: rtl_433
  source: rtl_433, fineoffset_ws80.c and its relatives
  frequencies: [433.92M, 868.3M, 915M]
  label: FSK2
  symbol_rate: 17.24k..17.86k
  bandwidth: 50k..200k

- name: Bresser
  description: Weather stations with five to seven sensors in one mast.
  decoder: rtl_433
  source: rtl_433, bresser_5in1.c and bresser_6in1.c
  frequencies: [868.3M, 915M]
  label: FSK2
  symbol_rate: 8.06k..8.22k
  bandwidth: 50k..200k

- name: Oregon Scientific
  description: Household thermometers and rain gauges.
  decoder: rtl_433
  source: rtl_433, oregon_scientific.c
  frequencies: 433.92M
  label: OOK
  symbol_rate: 2k..2.3k

- name: TPMS
  description: Tyre pressure sensors of Ford, Renault, Toyota and other cars.
  decoder: rtl_433
  source: rtl_433, tpms_ford.c and its relatives
  frequencies: [315M, 433.92M]
  label: FSK2
  symbol_rate: 19.2k
  bandwidth: 40k..130k

- name: KeeLoq
  description: Rolling-code remotes for gates and cars, with Microchip's HCS chips.
  decoder: rtl_433
  source: rtl_433, hcs200.c
  frequencies: [315M, 433.92M, 868.3M]
  label: OOK
  symbol_rate: 2k..3.3k
  pulse_ratio: 2

- name: EV1527
  description: Fixed-code remotes, doorbells and alarm sensors, with EV1527 or PT2262 chips.
  decoder: rtl_433
  source: rtl_433, generic_remote.c
  frequencies: [315M, 433.92M]
  label: OOK
  symbol_rate: 1.6k..5k
  pulse_ratio: 3

- name: Somfy RTS
  description: One-way remotes for blinds and awnings.
  decoder: rtl_433
  source: rtl_433, somfy_rts.c
  frequencies: 433.42M
  label: OOK
  symbol_rate: 1.55k..1.66k
