#include "analysis/profile/statistics.h"

#include <math.h>

#define NORMAL_95 1.959963984540054

struct confidence_interval share_interval(struct weight part, struct weight whole, double squares)
{
	if (!whole.period || !whole.samples)
		return (struct confidence_interval){ 0, 1 };

	struct weight rest = { whole.period - MIN(part.period, whole.period),
			       whole.samples - MIN(part.samples, whole.samples) };
	double total = (double)whole.period, share = fmin((double)part.period / total, 1);
	/* What one sample is worth. A part made of tiny periods could have caught a usual one. */
	double period = fmax((1 - share) * mean_period(part) + share * mean_period(rest),
			     fmax(mean_period(whole), squares / total));
	double pull = NORMAL_95 * NORMAL_95 * period / total;
	double middle = (share + pull / 2) / (1 + pull),
	       reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);

	return (struct confidence_interval){ fmax(fmin(middle - reach, share), 0),
					     fmin(fmax(middle + reach, share), 1) };
}

/* The chance of |X| > x. Without degrees of freedom, X is normal. */
static double tail(double x, size_t freedom)
{
	if (!freedom)
		return erfc(x / M_SQRT2);

	/* For whole degrees of freedom the distribution is a finite series in this angle. */
	double angle = atan(x / sqrt((double)freedom)), cosine = cos(angle);
	bool odd = freedom % 2;
	double term = odd ? cosine : 1, sum = 0;
	for (size_t power = odd; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return 1 - (odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum);
}

static double invert_tail(double chance, size_t freedom)
{
	enum { HALVINGS = 36, DOUBLINGS = 64 };
	double low = 0, high = 1;

	for (int i = 0; i < DOUBLINGS && tail(high, freedom) > chance; i++) {
		low = high;
		high *= 2;
	}
	for (int i = 0; i < HALVINGS; i++) {
		double middle = (low + high) / 2;

		if (tail(middle, freedom) > chance)
			low = middle;
		else
			high = middle;
	}
	return high;
}

double normal_critical(double chance)
{
	return invert_tail(chance, 0);
}

double student_critical(double chance, size_t freedom)
{
	/* More would lower the value by under 1% at the usual levels, and lengthen the series. */
	enum { MOST_FREEDOM = 400 };

	return invert_tail(chance, MIN(freedom, MOST_FREEDOM));
}
