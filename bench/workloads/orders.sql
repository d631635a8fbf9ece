create temp table customers as select id, md5(id::text) as name, id % 50 as region from generate_series(1, 20000) id;
create temp table orders as select id, 1 + id * 7919::bigint % 20000 as customer, (id % 1000 / 7.0)::numeric(8, 2) as amount from generate_series(1, 250000) id;
create index on orders (customer);
analyze customers, orders;
select region, sum(amount), count(distinct name) from orders join customers on customers.id = customer group by region order by 2 desc limit 3;
select max(running) from (select sum(amount) over (partition by customer order by id) as running from orders) sums;
update orders set amount = amount * 1.1 where customer % 10 = 0;
