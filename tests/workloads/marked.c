/* Static markers with arguments of each width, in registers, on the stack, constant and global. */
#include <sys/sdt.h>

long stock = 5;

/* A function that calls nothing may keep its variables below the stack pointer. */
__attribute__((noipa)) void log_sale(void)
{
}

__attribute__((noipa)) void sell(int change, unsigned char item, long price)
{
	STAP_PROBE4(shop, sale, change, item, price, 42);
	log_sale();
}

__attribute__((noipa)) void refund(short amount)
{
	STAP_PROBE1(shop, sale, amount);
	STAP_PROBE2(shop, stock, 9, stock);
	log_sale();
}

int main(void)
{
	sell(-3, 200, 1L << 40);
	refund(7);
	return 0;
}
