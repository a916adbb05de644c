# A bandwidth is the one that is measured, which holds 96% of the power, and not the channel's.
- name: DMR
  description: Two-slot digital voice and data for business and amateur radios (ETSI TS 102 361).
  decoder: dsd-neo
  source: dsd-neo, sync_patterns.h; DSDcc, dsd_sync.cpp
  tried: recording
  frequencies: [66M..88M, 136M..174M, 350M..527M, 806M..941M]
  label: FSK4
  symbol_rate: 4800
  deviation: 1944
  bandwidth: 4.5k..8k
  sync:
    # Each data word is its voice word inverted. Base, mobile, and the two slots of direct mode.
    - {words: [0x755FD7DF75F7, 0x7F7D5DD57DFD, 0xF7FDD5DDFD55, 0xD7557F5FF7F5], levels: [1, 3, -1, -3], period: 144}

- name: P25
  description: North America's public-safety digital radio, in Phase 1 and the two-slot Phase 2 (TIA-102).
  decoder: OP25
  source: dsd-neo, sync_patterns.h; OP25, the Phase 2 framer
  tried: recording
  frequencies: [136M..174M, 380M..520M, 764M..870M]
  modes:
    - label: FSK4
      symbol_rate: 4800
      deviation: 1800
      bandwidth: 4.5k..8k
      sync: [{words: 0x5575F5FF77FF, levels: [1, 3, -1, -3], period: 36}]
    - label: PI4-DQPSK
      symbol_rate: 4800
      bandwidth: 4.5k..9k
      sync: [{in: phase steps, words: 0x5575F5FF77FF, levels: [45, 135, -45, -135], period: 36}]
    - label: [PI4-DQPSK, FSK4]
      symbol_rate: 6000
      bandwidth: 5k..11k
      sync:
        - {words: 0x575D57F7FF, levels: [1, 3, -1, -3], period: 180}
        - {in: phase steps, words: 0x575D57F7FF, levels: [45, 135, -45, -135], period: 180}

- name: NXDN
  description: Narrow digital voice from Kenwood and Icom, in 6.25 and 12.5 kHz channels.
  decoder: dsd-neo
  source: dsd-neo, sync_patterns.h; public implementations of its frame
  tried: recording
  frequencies: [136M..174M, 380M..520M, 806M..941M]
  label: FSK4
  sync: [{words: 0xCDF59, levels: [1, 3, -1, -3], period: 192}]
  modes:
    - {symbol_rate: 2400, deviation: 1050, bandwidth: 2.3k..4k}
    - {symbol_rate: 4800, deviation: 2400, bandwidth: 5k..9k}

- name: dPMR
  description: Europe's 6.25 kHz digital voice, licence-free at 446 MHz (ETSI TS 102 490).
  decoder: DSDcc
  source: DSDcc, dsd_sync.cpp
  tried: recording
  frequencies: [149M..174M, 400M..470M]
  label: FSK4
  symbol_rate: 2400
  deviation: 1050
  bandwidth: 2.3k..4k
  sync:
    - {words: 0x5FF77D, levels: [1, 3, -1, -3], period: 384}
    - {words: 0x57FF5F75D577, levels: [1, 3, -1, -3]}

- name: D-STAR
  description: Amateur digital voice in GMSK, from Japan's amateur league.
  decoder: DSDcc
  source: DSDcc, dsd_sync.cpp
  tried: recording
  frequencies: [144M..148M, 420M..450M, 1240M..1300M]
  label: FSK2
  symbol_rate: 4800
  deviation: 1200
  bandwidth: 3.3k..6k
  sync:
    - {preamble: 10*5, words: 11010001101000, period: 2016}
    - {preamble: 10*12, words: 111011001010000}

- name: System Fusion
  description: Yaesu's amateur digital voice, also called YSF or C4FM.
  decoder: DSDcc
  source: DSDcc, dsd_sync.cpp; OP25, frame_sync_magics.h
  frequencies: [144M..148M, 420M..450M]
  label: FSK4
  symbol_rate: 4800
  deviation: 1350..2700
  bandwidth: 4k..10k
  sync: [{words: 0xD471C9634D, levels: [1, 3, -1, -3], period: 480}]

- name: M17
  description: Open amateur digital voice and data, built on Codec 2.
  decoder: m17-cxx-demod
  source: libm17, the sync words; dsd-neo, sync_patterns.h
  frequencies: [144M..148M, 420M..450M]
  label: FSK4
  symbol_rate: 4800
  deviation: 2400
  bandwidth: 5k..9k
  sync:
    # Stream and packet frames. The link set-up and test words are these inverted.
    - {words: [0xFF5D, 0x75FF], levels: [1, 3, -1, -3], period: 192}

- name: TETRA
  description: Four-slot trunked radio for emergency services and transport (ETSI EN 300 392).
  decoder: osmo-tetra
  source: dsd-neo, sync_patterns.h
  frequencies: [380M..470M, 806M..870M]
  label: PI4-DQPSK
  symbol_rate: 18k
  bandwidth: 17k..24k
  sync:
    - in: phase steps
      words: [31003221310, 13221003132, 3001213032213001213]
      levels: [45, 135, -45, -135]
      period: 255

- name: Tetrapol
  description: Trunked GMSK radio of several European police forces.
  decoder: tetrapol-kit
  source: tetrapol-kit, phys_ch.c
  frequencies: [70M..88M, 380M..470M]
  label: FSK2
  symbol_rate: 8000
  deviation: 2000
  bandwidth: 5k..9k
  sync: [{words: 1010011, period: 160}]

- name: MPT1327
  description: The control channel of analog trunked radio, as 1200 and 1800 Hz tones.
  decoder: SDRTrunk
  source: SDRTrunk, SyncPattern.java
  tried: recording
  frequencies: [136M..225M, 400M..470M]
  label: FSK2
  symbol_rate: 1200
  deviation: 300
  subcarrier: 1500
  sync: [{preamble: 10*8, words: [0xC4D7, 0xB433], period: 64}]

- name: EDACS
  description: The control channel of Ericsson's and GE's trunked radio.
  decoder: dsd-neo
  source: dsd-neo, sync_patterns.h
  frequencies: [136M..174M, 403M..512M, 806M..941M]
  label: FSK2
  symbol_rate: [9600, 4800]
  bandwidth: 4k..14k
  sync: [{preamble: 0xAAAAA, words: 0x8EDAAAA, period: 288}]

- name: ProVoice
  description: Digital voice on EDACS networks.
  decoder: dsd-neo
  source: dsd-neo, sync_patterns.h; DSDcc, dsd_sync.cpp
  frequencies: [136M..174M, 403M..512M, 806M..941M]
  label: FSK2
  symbol_rate: 9600
  bandwidth: 7k..14k
  sync: [{words: [0x57123333, 0x94D83523]}]

- name: X2-TDMA
  description: Motorola's two-slot forerunner of P25 Phase 2.
  decoder: dsd-neo
  source: dsd-neo, sync_patterns.h
  frequencies: 764M..870M
  label: FSK4
  symbol_rate: [4800, 6000]
  bandwidth: 4.5k..11k
  sync: [{words: [0xF77557757F5F, 0xDD7FD555FFF7], levels: [1, 3, -1, -3], period: 144}]

- name: SmartNet
  description: The control channel of Motorola's Type II trunked radio.
  decoder: OP25
  source: OP25, frame_sync_magics.h
  frequencies: [136M..174M, 403M..512M, 806M..941M]
  label: FSK2
  symbol_rate: 3600
  bandwidth: 3k..10k
  sync: [{words: 0xAC, period: 84}]

- name: MDC1200
  description: Motorola's burst that names an FM radio when its user presses to talk.
  decoder: SDRTrunk
  source: SDRTrunk, SyncPattern.java
  frequencies: [136M..174M, 403M..512M]
  label: FSK2
  symbol_rate: 1200
  deviation: 300
  subcarrier: 1500
  sync: [{words: 0x07092A446F, code: changes}]

- name: FleetSync
  description: Kenwood's identity and status bursts on FM radios.
  decoder: SDRTrunk
  source: SDRTrunk, SyncPattern.java
  frequencies: [136M..174M, 403M..512M]
  label: FSK2
  symbol_rate: 1200
  deviation: 300
  subcarrier: 1500
  sync: [{preamble: 10*10, words: 0x23EB}]  # FleetSync II; the first version's word is nearly MPT1327's

- name: FMS
  description: Status messages on German emergency services' FM channels.
  decoder: multimon-ng
  source: multimon-ng, fms.c
  frequencies: [74M..88M, 165M..174M]
  label: FSK2
  symbol_rate: 1200
  deviation: 300
  subcarrier: 1500

- name: POCSAG
  description: The most widespread pager code.
  decoder: multimon-ng
  source: multimon-ng, pocsag.c
  tried: recording
  frequencies: [138M..174M, 420M..470M, 929M..932M]
  label: FSK2
  symbol_rate: [512, 1200, 2400]
  deviation: 2k..4.8k
  bandwidth: 5k..13k
  sync:
    - {words: 0x7CD215D8, period: 544}
    - {words: 0x7A89C197*2, period: 32}  # idle

- name: FLEX
  description: Motorola's pager code, with two or four tones.
  decoder: multimon-ng
  source: multimon-ng, demod_flex.c
  frequencies: [138M..174M, 279M..284M, 929M..932M]
  label: [FSK2, FSK4]
  symbol_rate: [1600, 3200]
  deviation: 4800
  bandwidth: 8k..14k
  sync:
    - rate: 1600
      words: [0x870CA6C6AAAA78F3, 0xB068A6C6AAAA4F97, 0x7B18A6C6AAAA84E7, 0xDEA0A6C6AAAA215F, 0x4C7CA6C6AAAAB383]

- name: SAME
  description: The header of North American weather and emergency alerts.
  decoder: multimon-ng
  source: multimon-ng, demod_eas.c
  tried: transmitter
  frequencies: 162.4M..162.55M
  label: FSK2
  symbol_rate: 520.83
  deviation: 260
  subcarrier: 1823
  sync: [{preamble: 0xD5D5, words: [0x5AC25AC2, 0x72727272]}]
