// Never run: it holds the shapes of code that debug information has to describe.
#include <algorithm>
#include <vector>

namespace shapes {
struct Counter {
	int total = 0;
	int add(int value);
};

inline int Counter::add(int value)
{
	if (__builtin_expect(value < 0, 0))
		throw value; // moves to a cold part of its caller
	return total += value;
}

int sorted_sum(std::vector<int> &values);

// Both units have a copy, and the linker keeps one.
template <typename T> __attribute__((noinline)) T sum(const std::vector<T> &values)
{
	Counter counter;
	for (T value : values)
		counter.add(value);
	return counter.total;
}

#ifdef SECOND_UNIT
int sorted_sum(std::vector<int> &values)
{
	auto later = [](int a, int b) __attribute__((noinline)) { return a % 7 > b % 7; };
	std::sort(values.begin(), values.end(), later);
	return sum(values);
}

// Dropped by --gc-sections, and long enough to reach from address 0 over the code that is kept.
int never_linked(std::vector<int> &values)
{
	__asm__ volatile(".fill 65536, 1, 0");
	return sum(values) + Counter().add(values[1]);
}
#endif
} // namespace shapes

#ifndef SECOND_UNIT
int main(int argc, char **)
{
	std::vector<int> values;
	for (int i = 0; i < argc * 100; i++)
		values.push_back(i * argc);
	return shapes::sorted_sum(values) + shapes::sum(values);
}
#endif
