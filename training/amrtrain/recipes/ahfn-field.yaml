# First: amrtrain generate field --per-key 3600 --seed 1 -o runs/field.npz
description: Real signals; a small AHFN, taught by conv-field
architecture: ahfn
settings: {hidden: 32, graph_layers: 2, mamba_layers: 2, dropout: 0.0, standardise_per_window: false}
inputs: field
head: open-set
corpus: field
data_file: runs/field.npz
validation_per_key: 50
calibrate: true
augment: true
teacher: conv-field
teacher_share: 0.5
bag_windows: 32
encoded_windows: 2
batch_windows: 128
seed: 1
steps: 6500
optimiser: muon
learning_rate: 0.004
bfloat16: true
compile: true
