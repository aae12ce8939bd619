local lstm = { type: 'dense_lstm', hidden_size: 48 };

(import 'whole_texts.libsonnet')('sick') + {
  data_loader+: { batch_sampler+: { sorting_keys: ['premise'] } },
  model+: {
    type: 'budget_esim',
    // Long random vectors let the attention align equal words from the first step.
    initializer: { regexes: [['^embedder.weight', { type: 'normal', std: 1 }]] },
    embedding_dropout: 0,
    encoder: lstm,
    inference_encoder: lstm,
    hidden_dim: 48,
    dropout: 0.1,
  },
}
