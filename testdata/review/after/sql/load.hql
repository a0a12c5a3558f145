INSERT OVERWRITE TABLE orders PARTITION (day = '${DAY}')
SELECT id, customer, total
FROM raw_orders
WHERE day = '${DAY}' AND NOT cancelled;
