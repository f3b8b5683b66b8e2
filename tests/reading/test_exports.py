"""Exports of shop systems, headings in other languages, and money."""

import random

import places
import polars as pl
import pytest

import basketry as bk
from basketry.reading import as_baskets

EXPORTS = {
    "Shopify": """Name,Email,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Id,Receipt Number
#1,a@example.com,10,2024-03-01 09:00,2,Tea,3,T,,91,1-1
#1,a@example.com,,2024-03-01 09:00,1,Jam,4,,,,
#2,b@example.com,8,2024-03-02 09:00,1,Tea,3,T,2024-03-03 09:00,92,
#2,b@example.com,,2024-03-02 09:00,1,Egg,5,E,,,
#3,a@example.com,3,2024-03-04 09:00,1,Tea,3,T,,93,
""",  # noqa: E501
    "Square": """Date,Time,Item,Qty,Price Point Name,SKU,Gross Sales,Net Sales,Transaction ID,Payment ID,Customer ID
2024-03-01,09:00:00,Tea,2.0,Regular,T,$7.00,$6.00,x1,p1,
2024-03-01,09:00:00,Jam,1.0,Regular,,$4.00,$4.00,x1,p1,
2024-03-04,09:00:00,Tea,1.0,Regular,T,$3.50,$3.00,x3,p3,
""",
    "WooCommerce": """Order Number,Order Status,Order Date,SKU,Item #,Item Name,Quantity (- Refund),Item Cost
1,Completed,2024-03-01 09:00,T,1,Tea,2,3
1,Completed,2024-03-01 09:00,,2,Jam,1,4
2,Cancelled,2024-03-02 09:00,T,1,Tea,1,3
2,Cancelled,2024-03-02 09:00,E,2,Egg,1,5
3,Processing,2024-03-04 09:00,T,1,Tea,1,3
""",
    "Amazon": """amazon-order-id,merchant-order-id,purchase-date,order-status,product-name,sku,asin,quantity,item-price
1-1,,2024-03-01T09:00:00,Shipped,Tea,T,B01,2,6
1-1,,2024-03-01T09:00:00,Shipped,Jam,J,B02,1,4
1-2,,2024-03-02T09:00:00,Cancelled,Egg,E,B03,1,
1-3,,2024-03-04T09:00:00,Pending,Tea,T,B01,1,3
""",
}
BASKETS = [["Jam", "Tea"], ["Tea"]]


@pytest.mark.parametrize("shop", EXPORTS)
def test_a_known_export_needs_no_option(read_text, shop):
    baskets = read_text(EXPORTS[shop])
    assert list(baskets) == BASKETS
    assert baskets.money.sum() == 13
    assert baskets.times().dt.day().to_list() == [1, 4]
    assert (baskets.customers() is not None) == (shop == "Shopify")
    assert shop in baskets.notes[0]
    assert not any("example.com" in note for note in baskets.notes)


def test_quantities_in_a_cell_are_no_part_of_the_items(read_text):
    text = "Date,Order #,Status,Product(s),Items sold,Net Sales\n"
    text += '2024-03-01,1,completed,"2× Tea, 1× Mug - red, large",3,9\n2024-03-02,2,cancelled,1× Egg,1,5\n'
    text += '2024-03-03,3,completed,"12× Tea, -1× Egg",11,3\n'
    assert list(read_text(text)) == [["Mug - red, large", "Tea"], ["Tea"]]
    assert "Split each cell into items at their quantities." in read_text(text).notes


def test_cancelled_orders_can_be_kept(read_text):
    assert len(read_text(EXPORTS["WooCommerce"], keep="Order Status")) == 3
    assert list(read_text("order,item,status\n1,Tea,\n1,Egg,VOID\n1,Jam,\n2,Tea,\n")) == BASKETS


@pytest.mark.parametrize(
    ("heading", "cancelled", "sold"),
    [
        ("status", "Cancelled by customer", "Partially cancelled"),
        ("status", "Order voided", "Delivered after failed attempt"),
        ("Order Status", "Refund", "Refund denied"),
        ("status", "wc-cancelled", "Not cancelled"),
        ("status", "Refunded", "Partially refunded"),
        ("cancelled", "True", "False"),
        ("is_refunded", "1", "0"),
        ("Voided", "x", ""),
        ("Canceled", "Canceled", "Active"),
        ("cancelled_at", "2024-03-01 09:00", "NULL"),
    ],
)
def test_forms_of_cancelled(read_text, heading, cancelled, sold):
    text = f"order,item,{heading}\n1,Tea,{sold}\n1,Jam,{sold}\n2,Egg,{cancelled}\n3,Tea,{sold}\n"
    assert list(read_text(text)) == BASKETS
    assert len(read_text(text, keep=heading)) == 3


@pytest.mark.parametrize("mark", ["N/A", "-", "0", "null"])
def test_a_mark_for_no_code_joins_no_products(read_text, mark):
    baskets = read_text(
        f"order,sku,product\n1,{mark},Tea\n1,{mark},Jam\n2,T1,Tea\n2,{mark},Egg\n3,{mark},Oat\n3,{mark},\n"
    )
    assert list(baskets) == [["Jam", "Tea"], ["Egg", "Tea"], ["Oat"]]


def test_zero_is_a_code_where_it_has_one_name():
    assert bk.read(pl.DataFrame({"order": 1, "sku": [0, 1], "product": ["Tea", "Jam"]})).products["id"][1] == 0


@pytest.mark.parametrize(
    ("quantity", "price"),
    [("Amount", "Price"), ("Count", "Sale Price"), ("Pcs", "Selling Price"), ("Qty", "Price Paid")],
)
def test_more_names_of_quantities_and_prices(read_text, quantity, price):
    baskets = read_text(f"order,item,{quantity},{price}\n1,Tea,2,3\n1,Jam,1,4\n2,Egg,-1,5\n3,Tea,1,3\n")
    assert (list(baskets), baskets.money.sum()) == (BASKETS, 13)


def test_an_amount_of_small_whole_numbers_is_no_money(read_text):
    text = "order,item,Amount\n" + "".join(f"{n // 2},P{n % 5},{n % 3 + 1}\n" for n in range(300))
    assert read_text(text).money is None
    assert read_text(text, amount="Amount").money.sum() == 600
    assert read_text("order,item,Amount\n1,Tea,1.00\n1,Jam,2.00\n").money.sum() == 3
    with pytest.raises(bk.InputError, match='amount="Amount" or quantity="Amount"'):
        read_text(text + "150,P1,2.5\n")


def test_line_numbers_are_no_names(read_text):
    text = "Order,Line Item,SKU,Description\n1,1,T,Tea\n1,2,J,Jam\n2,1,T,Tea\n"
    assert 'label="Description"' in read_text(text, item="SKU").notes[1]
    assert len(read_text(text, item="Description").notes) == 1
    with pytest.raises(bk.InputError, match='item="Product"'):
        read_text("Order,Item No,Product\n1,1,Tea\n1,2,Jam\n2,1,Jam\n2,2,Egg\n")


@pytest.mark.parametrize(
    "last", ["Total,,Total,13", "Total:,,,13", ",,Total,13", ",Total,,13", ",,,\n,,Grand total,13"]
)
def test_a_row_of_totals_gets_one_note(read_text, last):
    baskets = read_text(f"order,sku,product,amount\n1,T,Tea,6\n1,J,Jam,4\n2,T,Tea,3\n{last}\n")
    assert (list(baskets), baskets.money.sum(), baskets.notes[1:]) == (BASKETS, 13, ["Left out 1 row of totals."])


def test_a_row_of_totals_under_merged_cells_is_no_item(read_text):
    baskets = read_text("order,item,amount\n1,Tea,6\n,Jam,4\n2,Tea,3\n,Egg,2\n,Total,15\n")
    assert (baskets.labels, baskets.money.sum()) == (["Egg", "Jam", "Tea"], 15)


def test_a_name_with_no_code_is_the_item_of_that_name():
    frame = pl.DataFrame({"order": [1, 1, 2], "sku": [7, None, None], "product": ["Tea", "Jam", "Tea"]})
    assert list(bk.read(frame)) == list(bk.read(frame.with_columns(sku=None))) == BASKETS
    assert list(bk.read(frame, item="sku")) == list(bk.Baskets(as_baskets(frame, item="sku"))) == [["7", "Jam"], ["7"]]


def test_a_column_with_a_name_for_money_and_no_numbers_is_not_money():
    assert (
        bk.read(
            pl.DataFrame(
                {"order": [1], "item": ["Tea"], "sales": ["north"], "status": [{"code": 1}], "total": [{"eur": 3}]}
            )
        ).money
        is None
    )


@pytest.mark.parametrize(
    "header",
    [
        "Nº de pedido;Nombre del producto;Cantidad;Precio unitario;Fecha;ID cliente",
        "Número do Pedido;Produto;Qtde;Preço;Data da venda;Cliente",
        "N° commande;Désignation;Quantité;Prix unitaire;Date de commande;Code client",
        "Bestellnummer;Artikelbezeichnung;Menge;Einzelpreis;Bestelldatum;Kundennummer",
        "No Transaksi;Nama Barang;Jumlah;Harga Satuan;Tanggal;ID Pelanggan",
        "SİPARİŞ NO;Ürün Adı;Adet;Birim Fiyat;Sipariş Tarihi;Müşteri No",
        "Nr zamówienia;Nazwa towaru;Ilość;Cena;Data sprzedaży;Klient",
        "订单编号;商品名称;数量;单价;下单日期;会员号",
    ],
)
def test_usual_names_in_other_languages(read_text, header):
    baskets = read_text(f"{header}\n1;Tea;2;3;2024-03-01;8\n1;Jam;1;4;2024-03-01;8\n3;Tea;1;3;2024-03-04;9\n")
    assert list(baskets) == BASKETS
    assert (baskets.money.sum(), baskets.times().dt.day().to_list(), list(baskets.customers())) == (13, [1, 4], [0, 1])


@pytest.mark.parametrize("name", ["Line Total", "amount", "sales_value", "Net Sales"])
def test_line_totals_are_not_multiplied(read_text, name):
    text = f"order,item,qty,{name}\n1,Tea,2,6\n1,Jam,3,4\n"
    assert read_text(text).money.sum() == 10
    assert read_text(text, amount=False).money is read_text(text, price=False).money is None
    with pytest.raises(bk.SettingError, match="either price="):
        read_text(text, price=name, amount=name)


@pytest.mark.parametrize("is_total", [False, True])
@pytest.mark.parametrize("least", [1, 6])
def test_a_price_is_multiplied_unless_it_rises_with_the_quantity(is_total, least):
    chance = random.Random(0)
    lines = [(n // 3, n % 7, least * chance.choice([1, 1, 2, 4]), chance.uniform(0.7, 1.3)) for n in range(300)]
    frame = pl.DataFrame(lines, schema=["order", "item", "qty", "price"], orient="row")
    paid = frame["qty"] * frame["price"]
    for options in ({}, {"price": "price"}):
        baskets = bk.read(frame.with_columns(price=paid) if is_total else frame, **options)
        assert baskets.money.sum() == pytest.approx(paid.sum())


@pytest.mark.parametrize("again", ["9", ""])
def test_the_total_of_an_order_is_not_counted_for_each_line(read_text, again):
    baskets = read_text(f"order,item,total\n1,Tea,9\n1,Jam,{again}\n2,Tea,8\n2,Egg,{again and 8}\n")
    assert baskets.money is None
    assert any('Passed over "total"' in note for note in baskets.notes)
    assert "amount" not in baskets.notes[0]


def test_one_of_two_prices_or_dates_is_chosen_aloud(write):
    path = write("order,item,Price (EUR),Price (USD),Created at,Order Date,Date\n1,Tea,3,4,,2024-03-01,2024-04-01\n")
    with pytest.warns(UserWarning, match="Used") as caught:
        baskets = bk.Baskets(as_baskets(path, "all"))
    assert len(caught) == 2
    assert (baskets.money.sum(), baskets.times()[0].month) == (3, 3)


def test_customers_alone_never_refuse_over_prices_or_dates(write):
    path = write("order,item,price,unit price,date,customer\n1,Tea,dear,?,soon,7\n")
    baskets = bk.Baskets(as_baskets(path, "customers"))
    assert (list(baskets.customers()), baskets.money, list(baskets)) == ([0], None, [["Tea"]])


@pytest.mark.skipif(not places.FIELD.exists(), reason="the data from the field is absent")
@pytest.mark.parametrize(
    ("name", "n_baskets", "n_items", "money"),
    [
        ("exports/chipotle.tsv", 1834, 50, 34_500.16),
        ("exports/shopify.csv", 360, 8, 10_201),
        ("exports/shopify_pos.csv", 360, 8, 10_201),
        ("exports/woo_advanced.csv", 360, 8, 10_201),
        ("exports/amazon_all_orders.txt", 360, 8, 10_201),
        ("exports/square.csv", 400, 8, 11_533),
        ("exports/woo_analytics.csv", 400, 8, None),
        ("shop/journey_lines.parquet", 77_135, 50_861, 2_292_980.99),
    ],
)
def test_whole_exports(name, n_baskets, n_items, money):
    baskets = bk.read(places.FIELD / name)
    assert (len(baskets), len(baskets.labels)) == (n_baskets, n_items)
    assert baskets.money is money is None or baskets.money.sum() == pytest.approx(money)


def test_square_is_read_by_sku_whatever_its_other_codes(read_text):
    text = "Item,Qty,Price Point Name,SKU,Net Sales,Transaction ID,GTIN\n"
    sold = [("Tea", "S", "a"), ("Tea", "M", "b"), ("Tea", "L", "c"), ("Jam", "", "c")]
    baskets = read_text(text + "".join(f"{item},1,{size},{size},$2.00,{id_},\n" for item, size, id_ in sold))
    assert list(baskets) == [["Tea (S)"], ["Tea (M)"], ["Jam", "Tea (L)"]]


def test_shopifys_skus_need_not_pair_with_names(read_text):
    rows = "".join(f"#{n},Tee - {size},1,TEE\n#{n},Cap - {size},1,CAP\n" for n, size in enumerate("SMLS"))
    assert read_text("Name,Lineitem name,Lineitem quantity,Lineitem sku\n" + rows).labels == ["Cap - S", "Tee - S"]


def test_sizes_may_have_a_code_each_and_share_a_name(read_text):
    text = "order,sku,product\n" + "".join(f"{n // 2},T{n % 4},Tee\n" for n in range(8))
    assert read_text(text)[0] == ["Tee (T0)", "Tee (T1)"]


@pytest.mark.parametrize(
    ("header", "unpaid"),
    [
        *(
            ("Name,Financial Status,Lineitem name,Lineitem quantity", word)
            for word in ("refunded", "voided", "expired")
        ),
        ("Order,Status,Item,Qty", "refunded"),
    ],
)
def test_a_status_on_an_orders_first_line_holds_for_all(read_text, header, unpaid):
    text = f"{header}\n1,partially_refunded,Tea,1\n1,,Jam,1\n2,{unpaid},Tea,1\n2,,Egg,1\n3,pending,Tea,1\n"
    assert list(read_text(text)) == BASKETS


def test_a_refund_in_woocommerce_is_no_basket_and_cells_keep_their_quantities(read_text):
    rows = '1,\'-1× Jam,-1\n9,"\'-2× Egg, -1× Tea",-3\n1,"2× Tea, 1× Jam",3\n3,1.5× Tea,1\n'
    baskets = read_text("Order #,Product(s),Items sold\n" + rows)
    assert baskets.lines().rows() == [(0, "Jam", 1), (0, "Tea", 2), (1, "Tea", 1.5)]
    assert len(baskets) == 2


@pytest.mark.parametrize(("totals", "money"), [((5, 3, 2), 10), ((10, 10, 3), 13), ((600, 400, 300), 13)])
def test_a_lines_own_total_beats_its_price_and_no_other_total_does(read_text, totals, money):
    text = "order,item,qty,price,Subtotal\n1,Tea,2,3,{}\n1,Jam,1,4,{}\n2,Tea,1,3,{}\n".format(*totals)
    assert read_text(text).money.sum() == money
