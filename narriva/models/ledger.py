"""Books each call against every cap in force before it is sent, and settles it afterwards."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from narriva.models.budget import Budget
from narriva.models.calls import Call, Outcome, Tokens
from narriva.models.model import Model
from narriva.storage.calls import Applied, Booking, CallLog, Charge

_NOTHING = Charge(0, 0, 0.0)


class Ledger:
    def __init__(self, log: CallLog, budget: Budget, enclosing: Callable[[], list[Budget]]) -> None:
        """`budget` covers all that the log holds. `enclosing` gives those of `narriva.capped`, outermost first."""
        self.log = log
        self._budget = budget
        self._enclosing = enclosing
        self._charged: dict[int, list[Budget]] = {}
        """For each call in flight, the budgets that it is booked against."""

    @contextmanager
    def booking(
        self, respondent: str, model: Model, call: Call, applied: Applied, batch_file: str | None = None
    ) -> Iterator[Booking]:
        """Charge a call with the most that it could cost, or raise `CapReached`. The charge stands until settled."""
        most = model.charge(Tokens(call.most_input_tokens, applied.max_tokens, cache_write=call.most_input_tokens))
        budgets = list(dict.fromkeys([*self._enclosing(), self._budget]))
        with ExitStack() as in_flight:
            with ExitStack() as refunds:
                for budget in budgets:
                    if budget.max_cost < math.inf:
                        budget.check_price(model)
                    in_flight.enter_context(budget.reserving(most))
                    refunds.callback(budget.add, _NOTHING, instead_of=most)
                key = call.key(model.name)
                booking = self.log.book(respondent, key, call.purpose.stage, model.name, applied, most, batch_file)
                refunds.pop_all()
            self._charged[booking.number] = budgets
            in_flight.callback(self._charged.pop, booking.number)
            yield booking

    def settle(self, booking: Booking, model: Model, outcome: Outcome) -> Charge:
        """Store a reply, and charge its true cost. Where the server reported no usage, the booked charge stands."""
        charge = model.charge(outcome.tokens) if outcome.tokens else booking.charge
        self.log.settle(booking.number, charge, outcome.reply, outcome.served_by, metered=outcome.tokens is not None)
        self._recharge(booking, charge)
        return charge

    def refund(self, booking: Booking, model: Model) -> None:
        """Charge nothing for a call that the server turned down, or that was never sent."""
        nothing = model.charge(Tokens(0, 0))
        self.log.settle(booking.number, nothing, None, None, metered=True)
        self._recharge(booking, nothing)

    def withdraw(self, booking: Booking) -> None:
        """Charge nothing for a batch request whose file was deleted, unless `restore` finds that it was sent."""
        self.log.set_withdrawn(booking.number, True)
        self._budget.add(_NOTHING, instead_of=booking.charge)

    def restore(self, booking: Booking) -> None:
        self.log.set_withdrawn(booking.number, False)
        self._budget.add(booking.charge)

    def _recharge(self, booking: Booking, charge: Charge) -> None:
        # A call that is not in flight is a batch's. An earlier run booked it, so only the log's own budget holds it.
        for budget in self._charged.get(booking.number, [self._budget]):
            budget.add(charge, instead_of=booking.charge)
