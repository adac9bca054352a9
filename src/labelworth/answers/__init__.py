"""What people have said of images: an input of the study, and never a stage's output."""
