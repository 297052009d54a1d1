import subprocess
import sys

SLOW_HANDLER = """
import signal, time
from waysay.cli.attending import attend

signal.signal(signal.SIGALRM, lambda *_: time.sleep(0.1))
signal.setitimer(signal.ITIMER_REAL, 0.05)
attend(lambda: time.sleep(0.3), lambda: None)
"""


def test_a_slow_signal_handler_does_not_hang_the_main_thread():
    subprocess.run([sys.executable, "-c", SLOW_HANDLER], check=True, timeout=30)
