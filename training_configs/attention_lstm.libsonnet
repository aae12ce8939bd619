(import 'whole_texts.libsonnet')('snips') + {
  model+: {
    type: 'budget_attention_lstm',
    encoder: { type: 'dense_lstm', hidden_size: 64 },
    dropout: 0.3,
  },
}
