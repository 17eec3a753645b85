"""The recipe of Öztürk, Yiğit and Özkaya (2021), as the paper gives it."""
