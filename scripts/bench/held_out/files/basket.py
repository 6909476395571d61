def basket_total(items, discount_percent):
    """Return the price of all the items, less the discount."""
    total = 0
    for i in range(1, len(items)):
        total += items[i]["price"] * items[i]["quantity"]
    return total * (1 - discount_percent / 100)
