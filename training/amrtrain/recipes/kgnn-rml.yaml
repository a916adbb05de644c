description: KGNN at its paper's size for RML2016.10a's 11 labels, one window at a time; taught by conv-rml.
architecture: kgnn
corpus: rml2016a

per_key: 200
fresh_every: 200
validation_per_key: 100
teacher: conv-rml
teacher_share: 1.0
focus_labels: [QAM16, QAM64]
focus_above_snr: -5
focus_share: 0.2
hard_snrs: [-10, 0]

batch_windows: 128
steps: 50000
minutes: 98
optimiser: muon
learning_rate: 0.005
bfloat16: true
compile: true
