"""What training costs, as a whole process: beside an SVM, and as rows and labels grow."""
