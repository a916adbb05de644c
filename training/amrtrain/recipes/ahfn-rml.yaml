# A quarter of the paper's width and half its depth, so that one CPU core trains it in half an hour.
description: A small AHFN for RML2016.10a's 11 labels, one window at a time; taught by conv-rml.
architecture: ahfn
settings: {hidden: 32, graph_layers: 2, mamba_layers: 2, dropout: 0.0, standardise_per_window: false}
corpus: rml2016a

per_key: 200
fresh_every: 200
validation_per_key: 100
teacher: conv-rml
teacher_share: 1.0
focus_labels: [QAM16, QAM64]
focus_above_snr: -5
focus_share: 0.3
hard_snrs: [-10, 0]

batch_windows: 128
steps: 19000
minutes: 30
optimiser: muon
learning_rate: 0.006
bfloat16: true
compile: true
