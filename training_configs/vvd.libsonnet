// Mixins that give a model a learned vocabulary ranking. Add one to any budgeted config.
local withGroup(trainer, group) = trainer { optimizer+: { parameter_groups+: [group] } };
local frozen(trainer) = if trainer != null then withGroup(trainer, [['log_alpha'], { lr: 0 }]);

{
  // Variational vocabulary dropout (Chen et al., 2019), with this weight on its KL term.
  vvd(weight):: {
    model+: {
      embedder+: { type: 'vvd', by_length: true },
      regularizer: { regexes: [['log_alpha', { type: 'vvd_kl', weight: weight }]] },
    },
    // log α starts at -5. Much above 0, the noise costs accuracy and blurs the ranking.
    trainer: withGroup(super.trainer, [['log_alpha'], { reach: 5.5 }]),
    warm_start_trainer: frozen(super.warm_start_trainer),
    selector_trainer: frozen(super.selector_trainer),
  },

  group_lasso(weight):: {
    model+: {
      embedder+: { type: 'group_lasso' },
      regularizer: { regexes: [['^embedder.weight', { type: 'group_lasso', weight: weight }]] },
    },
  },

  // Aggregation over vocabularies: each example trains with one of these sizes.
  aggregated(sizes):: { model+: { training_vocab_sizes: sizes } },
}
