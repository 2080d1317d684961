def test_the_tour_attacks_refutes_and_proves(run_arena):
    done = run_arena("tour")
    assert (done.status, done.out.count(" holds ")) == (0, 4)
    assert (
        "found has 1 round" in done.out and "is proved for every horizon" in done.out and "Try these next" in done.out
    )
