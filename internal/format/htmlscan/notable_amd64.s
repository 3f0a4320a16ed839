#include "textflag.h"

// func leap(b []byte, i int, rough *[3][16]byte) int
TEXT ·leap(SB), NOSPLIT, $0-48
	MOVQ b_base+0(FP), SI
	MOVQ b_len+8(FP), DX
	MOVQ i+24(FP), AX
	MOVQ rough+32(FP), BX
	SUBQ $35, DX // the last offset with 32 bytes, and three after each

	VBROADCASTI128 (BX), Y1
	VBROADCASTI128 16(BX), Y2
	VBROADCASTI128 32(BX), Y3
	MOVL           $0x3c0f, CX
	VMOVD          CX, X4
	VPSRLW         $8, X4, X5
	VPBROADCASTB   X4, Y4 // the low half of a byte
	VPBROADCASTB   X5, Y5 // '<'
	VPXOR          Y6, Y6, Y6

next:
	CMPQ AX, DX
	JGT  done

	// Each byte of Y0 gets the groups whose names may follow a '<' at its place.
	VPCMPEQB (SI)(AX*1), Y5, Y0
	VPAND    1(SI)(AX*1), Y4, Y7
	VPAND    2(SI)(AX*1), Y4, Y8
	VPAND    3(SI)(AX*1), Y4, Y9
	VPSHUFB  Y7, Y1, Y7
	VPSHUFB  Y8, Y2, Y8
	VPSHUFB  Y9, Y3, Y9
	VPAND    Y7, Y0, Y0
	VPAND    Y9, Y8, Y8
	VPAND    Y8, Y0, Y0

	VPCMPEQB  Y6, Y0, Y0
	VPMOVMSKB Y0, CX
	XORL      $0xffffffff, CX
	JNZ       found
	ADDQ      $32, AX
	JMP       next

found:
	BSFL CX, CX
	ADDQ CX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+40(FP)
	RET
