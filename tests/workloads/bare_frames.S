/* x86-64 assembly without unwind rules, in the shapes that people write. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text
FUNCTION(pushes)
	push %rbx
	push %r12
	mov %edi, %ebx
1:	dec %ebx
	jnz 1b
	pop %r12
	pop %rbx
	ret
END(pushes)

FUNCTION(borrows_bp)
	sub $24, %rsp
	mov %rbp, 8(%rsp)
	mov %edi, %ebp
1:	sub $1, %rbp
	jz 2f
	jmp 1b
2:	mov 8(%rsp), %rbp
	lea 24(%rsp), %rsp
	ret
END(borrows_bp)

FUNCTION(realigns)
	push %rbp
	mov %rsp, %rbp
	and $-64, %rsp
	sub $128, %rsp
	movdqa %xmm4, (%rsp)
	pshufd $1, %xmm5, %xmm4
	call pushes
	leave
	ret
END(realigns)

FUNCTION(calls_back)
	push %rbx
	lea 1f(%rip), %rax
	jmp *%rax
1:	call *%rsi
	pop %rbx
	mov $2, %edi
	jmp pushes
END(calls_back)

/* The first way on leads through a call that never returns, into the next function. */
FUNCTION(may_abort)
	push %rbx
	push %rbp
	push %r12
	jmp 2f
1:	pop %r12
	pop %rbp
	pop %rbx
	ret
2:	test %edi, %edi
	jnz 1b
	call abort@PLT
END(may_abort)

FUNCTION(follows)
	ret
END(follows)

	.section .note.GNU-stack, "", @progbits
