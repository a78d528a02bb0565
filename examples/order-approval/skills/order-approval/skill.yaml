name: order-approval
description: Have a person approve an order before its offer ends, and then charge for it.
initial_state: REVIEW
context_updates: false
variables:
  customer: { type: string, min: 1, max: 200, input: true }
  cents: { type: integer, min: 1, input: true }
  valid_until: { type: string, input: true, description: When the offer ends. An ISO time with a zone. }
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
    after: { at: context.valid_until, signal: TIMED_OUT }
    transitions:
      USER_APPROVED: CHARGE
      USER_REJECTED: REJECTED
      TIMED_OUT: EXPIRED

  CHARGE:
    description: Take the payment.
    runtime_action:
      kind: function
      name: charge
      timeout_ms: 30000
      retry: { attempts: 5, delay: 1m, factor: 3, unless: error.status === 402 }
      cancel_on: [CANCEL]
      returns: { type: object, fields: { id: { type: string } } }
      record_as: payment
      on_success: CHARGED
      on_failure: NOT_CHARGED
    transitions:
      CHARGED: PAID
      NOT_CHARGED:
        - { target: DECLINED, guard: payload.runtime_result.error_status === 402 }
        - { target: UNSETTLED }
      CANCEL: REVERSE

  # An attempt that was aborted, or that got no answer, may have moved the money all the same.
  REVERSE:
    description: Give back whatever was charged for this order.
    runtime_action:
      kind: function
      name: reverse
      timeout_ms: 30000
      retry: { attempts: 5, delay: 1m, factor: 3 }
      on_success: REVERSED
      on_failure: NOT_REVERSED
    transitions:
      REVERSED: CANCELLED
      NOT_REVERSED: UNSETTLED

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
  CANCELLED:
  EXPIRED:
