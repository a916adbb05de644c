# A quarter of the paper's width and half its depth, so that one CPU core trains it in 20 minutes.
description: A small AHFN for RML2016.10a's 11 labels, one window at a time; taught by conv-rml.
architecture: ahfn
settings: {hidden: 32, graph_layers: 2, mamba_layers: 2, dropout: 0.0, standardise_per_window: false}
corpus: rml2016a

per_key: 200
fresh_every: 100
validation_per_key: 50
teacher: conv-rml
teacher_share: 0.9
focus_labels: [QAM16, QAM64]
focus_above_snr: -5
focus_share: 0.3

batch_windows: 128
steps: 14000
optimiser: muon
learning_rate: 0.006
bfloat16: true
compile: true
