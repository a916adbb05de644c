description: Compact convolutional network for RML2016.10a's 11 labels, one window at a time.
architecture: conv
head: deep-window
corpus: rml2016a

per_key: 400
fresh_every: 150
validation_per_key: 100
focus_labels: [QAM16, QAM64]
focus_above_snr: -5
focus_share: 0.4

batch_windows: 512
steps: 24000
learning_rate: 0.008
bfloat16: true
