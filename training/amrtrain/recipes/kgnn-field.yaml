# First: amrtrain generate field --per-key 3600 --seed 1 -o runs/field.npz
description: Real signals; KGNN, the dynamic graph network, taught by conv-field
architecture: kgnn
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
encoded_windows: 4
batch_windows: 256
seed: 1
steps: 9000
optimiser: muon
learning_rate: 0.003
bfloat16: true
compile: true
