/* Nearly all of its time is spent on one line. */
static volatile unsigned long divisor = 3;

__attribute__((noinline)) static unsigned long divide(unsigned long by)
{
	unsigned long value = 1;

	for (long i = 0; i < 3000000; i++)
		value = (value + 0x123456789abcUL) / by / by / by; /* the limit */
	return value;
}

int main(void)
{
	return divide(divisor) == 0;
}
