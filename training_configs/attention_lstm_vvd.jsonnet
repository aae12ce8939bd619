// The attention BiLSTM for intents, with VVD. For ATIS, use the parts of 'atis:'.
(import 'attention_lstm.libsonnet') + (import 'vvd.libsonnet').vvd(1e-4)
