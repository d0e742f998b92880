/* Seeded histories of a counter: each rate is the true one, or is absent. */
#include "sources/util/counter.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

enum { HISTORIES = 200, STEPS = 500 };

static unsigned short seed[3] = {1, 2, 3};

static double up_to(double most) { return floor(erand48(seed) * most); }

static bool one_in(double n) { return up_to(n) == 0; }

TEST(a_wrap_costs_nothing_and_a_reset_one_value) {
  const double modulus = 0x1p32;
  const double most = 1e8;

  for (int history = 0; history < HISTORIES; history++) {
    struct counter counter = {0};
    double total = up_to(modulus);

    assert_true(isnan(counter_growth_wrapping(&counter, total, modulus, most)));
    for (int step = 0; step < STEPS; step++) {
      double growth = up_to(most);
      /* Near either end, a reset cannot be told from growth or a wrap. */
      bool reset = one_in(50) && total > most && total < modulus - most;

      total = fmod((reset ? 0 : total) + growth, modulus);

      double seen = counter_growth_wrapping(&counter, total, modulus, most);

      assert_true(reset ? isnan(seen) : seen == growth);
    }
  }
}

TEST(gaps_resets_and_a_clock_that_stands_or_steps_back_give_no_spike) {
  for (int history = 0; history < HISTORIES; history++) {
    struct counter counter = {0};
    double rate = 1 + up_to(1e9);
    double total = up_to(1e12);
    double now = up_to(1e6);
    bool has_baseline = false;

    for (int step = 0; step < STEPS; step++) {
      double elapsed = 1 + up_to(60);
      bool clock_fault = one_in(30);
      bool reset = one_in(30) && total > 0;
      bool unreadable = one_in(30);

      total = reset ? 0 : total + rate * elapsed;
      now += clock_fault ? -up_to(3) : elapsed;

      double seen = counter_rate(&counter, unreadable ? NAN : total, now);

      if (has_baseline && !clock_fault && !reset && !unreadable)
        assert_true(seen == rate);
      else
        assert_true(isnan(seen));
      has_baseline = !unreadable;
    }
  }
}

/* In system suspend the monotonic clock stands still. A counter that runs on
 * through it must not read as a busy interval. */
TEST(a_counter_that_ran_through_system_suspend_gives_no_share) {
  for (int history = 0; history < HISTORIES; history++) {
    struct counter counter = {0};
    double share = up_to(101);
    double busy_ms = 0;

    counter_rate(&counter, busy_ms, 0);
    for (int step = 1; step < STEPS; step++) {
      double suspended_ms = one_in(20) ? 11000 + up_to(1e8) : 0;

      busy_ms += 100 * share + suspended_ms;

      double seen =
          percent_of(counter_rate(&counter, busy_ms, 10 * step), 1000);

      assert_true(suspended_ms > 0 ? isnan(seen) : seen == share);
    }
  }
}

TEST(a_share_stops_at_100_and_needs_a_whole) {
  assert_true(percent_of(1, 8) == 12.5);
  assert_true(percent_of(102, 100) == 100);
  assert_true(isnan(percent_of(150, 100)));
  assert_true(isnan(percent_of(0, 0)));
  assert_true(isnan(percent_of(-1, 10)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_wrap_costs_nothing_and_a_reset_one_value),
      cmocka_unit_test(
          gaps_resets_and_a_clock_that_stands_or_steps_back_give_no_spike),
      cmocka_unit_test(
          a_counter_that_ran_through_system_suspend_gives_no_share),
      cmocka_unit_test(a_share_stops_at_100_and_needs_a_whole),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
