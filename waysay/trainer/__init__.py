"""Training the copy model and scoring it. Nothing at run time imports this."""
