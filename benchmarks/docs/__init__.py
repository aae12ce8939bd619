"""Write the tables and plots of docs/ from the JSON under benchmarks/results/."""
