# First: amrtrain generate cumulant --per-key 1500 --seed 1 -o runs/cumulant.npz
description: Ten digital modes, from cumulants of blindly recovered symbols; adds frequency and phase offsets
architecture: cumulant
head: differential-cumulant
corpus: cumulant
data_file: runs/cumulant.npz
validation_per_key: 50
bag_windows: 32
encoded_windows: 32
batch_windows: 2048
seed: 1
steps: 5000
learning_rate: 0.003
weight_decay: 0.1
