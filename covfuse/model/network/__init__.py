"""The one torch definition of the model, which training fills and every engine is made from."""
