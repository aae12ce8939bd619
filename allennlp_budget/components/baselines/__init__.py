"""What only the papers compare with: LSTM-Jump, Skim-RNN, and the RCNN of Lei et al."""
