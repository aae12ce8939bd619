// A mixin: a word's vector moves only in the steps that have the word.
local lazy = {
  grad_norm:: null,
  optimizer: { type: 'lazy_adam', parameter_groups: [[['^embedder.weight'], { lazy: true }]] },
};

{ warm_start_trainer+: lazy, trainer+: lazy }
