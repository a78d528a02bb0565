name: order-approval
description: Have a person approve an order within two days, and then charge for it.
initial_state: REVIEW
context_updates: false
variables:
  customer: { type: string, min: 1, max: 200, input: true }
  cents: { type: integer, min: 1, input: true }
invariants:
  - { state: CHARGE, only_after: { signal: USER_APPROVED } }
  - { state: PAID, only_after: CHARGE }

states:
  REVIEW:
    description: Wait for an approver.
    human_gate:
      type: approval
      prompt: Charge {{customer}} {{cents}} cents?
      signals: { approve: USER_APPROVED, reject: USER_REJECTED }
      require_person: true
    after: { delay: 2d, signal: TIMED_OUT }
    transitions:
      USER_APPROVED: CHARGE
      USER_REJECTED: REJECTED
      TIMED_OUT: EXPIRED

  CHARGE:
    description: Take the payment.
    runtime_action:
      {
        kind: function,
        name: charge,
        timeout_ms: 30000,
        record_as: payment,
        on_success: ANSWERED,
        on_failure: UNANSWERED,
      }
    transitions:
      ANSWERED:
        - { target: PAID, guard: payload.runtime_result.value.paid === true }
        - { target: DECLINED }
      UNANSWERED: UNSETTLED

  # A timeout does not say whether the money moved, and another try would have another key.
  UNSETTLED:
    description: Look the payment up at the provider.
    human_gate:
      type: choice
      prompt: The payment provider gave no answer. Did {{customer}} pay?
      signals: { paid: FOUND_PAID, unpaid: FOUND_UNPAID }
      require_person: true
    transitions:
      FOUND_PAID: PAID
      FOUND_UNPAID: DECLINED

  PAID:
  DECLINED:
  REJECTED:
  EXPIRED:
