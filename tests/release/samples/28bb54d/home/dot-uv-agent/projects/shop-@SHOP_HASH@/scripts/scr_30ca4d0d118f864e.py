from pathlib import Path

price = Path("price.txt")
price.write_text(f"{int(price.read_text()) + 1}\n")
print("The price is", price.read_text())
