WITH recent AS (
  SELECT o.customer_id, SUM(i.price * i.quantity) AS spent, COUNT(DISTINCT o.id) AS orders
  FROM shop.orders o
  INNER JOIN shop.order_items i ON i.order_id = o.id
  WHERE o.placed_at BETWEEN '2030-01-01' AND '2030-03-31' AND o.status NOT IN ('cancelled', 'refunded')
  GROUP BY o.customer_id
  HAVING SUM(i.price * i.quantity) > 250.50
)
SELECT c.name || ' (' || c.country || ')' AS customer,
  ROUND(r.spent / r.orders, 2) AS average_order,
  CASE WHEN r.spent >= 5000 THEN 'gold' WHEN r.spent >= 1000 THEN 'silver' ELSE 'bronze' END AS tier,
  RANK() OVER (PARTITION BY c.country ORDER BY r.spent DESC) AS place
FROM customers c
LEFT JOIN recent r ON r.customer_id = c.id
WHERE c.email LIKE '%@example.org' AND c.deleted_at IS NULL
  AND NOT EXISTS (SELECT * FROM complaints k WHERE k.customer_id = c.id AND k.is_open = TRUE)
ORDER BY r.spent DESC NULLS LAST, c.name
LIMIT 100 OFFSET 20;
